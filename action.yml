name: readproof
description: Run readproof's catalogue against your SDK, and put the verdict in the job summary.
inputs:
  agent:
    description: The folder that holds your agent.yaml.
    required: true
  flags:
    description: More flags for `readproof run`, separated by spaces.
    default: --complete --keep-going
  out:
    description: The folder for the journal and the reports.
    default: readproof-reports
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
        AGENT: ${{ inputs.agent }}
        FLAGS: ${{ inputs.flags }}
        OUT: ${{ inputs.out }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/readproof"
        "$RUNNER_TEMP/readproof/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
        read -r -a flags <<<"$FLAGS"
        status=0
        "$RUNNER_TEMP/readproof/bin/readproof" run --agent "$AGENT" --out "$OUT" "${flags[@]}" || status=$?
        [ ! -f "$OUT/summary.md" ] || cat "$OUT/summary.md" >>"$GITHUB_STEP_SUMMARY"
        exit "$status"
