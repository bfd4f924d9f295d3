"""Small Numba programs from a seed, and the check of each against the interpreter.

    recipe      chooses the steps of a seed's program
    steps/      what a program can say, a file for each part of the language
    writer      holds the program so far, and runs it to keep only the steps that are well defined
    races       tells whether the iterations of a `prange` may run at once
    inputs      element types, layouts, and the ways to place the arguments in one buffer
    program     the result, as text
    loading     turns that text into functions
    library     functions and classes that programs share
    with_numba, without_numba
                the names that a program needs, for compiling it and for interpreting it
    trial       calls a compiled program, and compares results and allocation counters
    isolation   runs a trial in a child process
    verdicts    compares the outcomes without kshim and with it
    script      one file that holds a program and its trial

All values are small whole numbers, so that no order of summation changes a result. Writing a program needs
NumPy but not Numba, and gives the same text with any version of either.
"""

from tools.programs.program import Program
from tools.programs.recipe import generate

__all__ = ["Program", "generate"]
