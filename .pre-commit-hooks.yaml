- id: kshim-check
  name: kshim check
  description: Consult kshim's tables about the kernel compilers that this project allows.
  entry: kshim check .
  language: python
  pass_filenames: false
  files: (^(pyproject|pixi|pylock.*)\.toml|\.lock|requirements.*\.txt|(environment.*|conda-lock)\.ya?ml)$
