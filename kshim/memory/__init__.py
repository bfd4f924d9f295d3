"""Extents, overlap and strides of arrays: in Python (`layout`), and as generated code.

`compare` finds where two results differ.
"""
