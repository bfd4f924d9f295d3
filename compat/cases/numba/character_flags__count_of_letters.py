"""How many letters a word has."""

from numba import njit


def kernel(word):
    letters = 0
    for each in word:
        letters += each.isalpha()
    return letters


def compiled():
    return njit(kernel)("Ab1")


def reference():
    return kernel("Ab1")
