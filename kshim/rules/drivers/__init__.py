"""Rewrites of kernel text: a folder for each rule, with `on_llvm.py` and `on_opencl_c.py`."""
