"""What a program can say.

A step takes the writer and adds lines to the kernel. A statement takes the writer and returns text that
defines no name for later use, so it can stand anywhere: in a loop, a closure or another function. Neither
need be right for every input: the writer drops what the interpreter refuses.
"""
