"""Rules for operators, subscripts and items of arrays."""
