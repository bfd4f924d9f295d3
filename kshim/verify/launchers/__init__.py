"""Repeat a saved call. Each module has `run(data)`, which gives the result and the arguments as it left them.

A reproducer carries one module's text, so none of them imports kshim.
"""
