"""Write the files that follow from the rules and the tables."""
