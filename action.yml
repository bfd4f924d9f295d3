name: kshim check
description: Consult kshim's tables about the kernel compilers that a project allows.
inputs:
  path:
    description: The project's folder, or one file of dependencies.
    default: .
  fail-on:
    description: What fails the job, as for `kshim check --fail-on`.
    default: uncured
  ignore:
    description: Bug ids that never fail the job, separated by commas.
    default: ""
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.12"
        update-environment: false
    - shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_IGNORE: ${{ inputs.ignore }}
      run: |
        "$PYTHON" -m pip install --quiet --target "$RUNNER_TEMP/kshim" --upgrade "$GITHUB_ACTION_PATH"
        PYTHONPATH="$RUNNER_TEMP/kshim" "$PYTHON" -m kshim check --markdown --details \
          --fail-on="$INPUT_FAIL_ON" --ignore="$INPUT_IGNORE" -- "$INPUT_PATH" | tee -a "$GITHUB_STEP_SUMMARY"
