"""What the rules for PyOpenCL's arrays share."""
