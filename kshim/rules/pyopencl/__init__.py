"""Rules for PyOpenCL's own Python code. Those for kernel text are in `drivers`."""
