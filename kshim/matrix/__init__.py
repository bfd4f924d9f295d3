"""Run cases on stacks three ways, and report what each run proves about the tables."""
