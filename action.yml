name: readproof
description: Run readproof's catalogue against your SDK or server, and put the verdict in the job summary.
inputs:
  agent:
    description: The folder that holds your agent.yaml. With `server` it may be left out.
    default: ""
  server:
    description: Your AUN server, as a server.yaml or as one or two gateway URLs, one on each line.
    default: ""
  command:
    description: Either `run` or `sweep`.
    default: run
  flags:
    description: More flags for the command, separated by spaces or line breaks.
    default: --complete --keep-going
  out:
    description: The folder for the journal and the reports.
    default: readproof-reports
  baseline:
    description: The report folder of an earlier run. The job then fails on a regression, and not on the verdict.
    default: ""
runs:
  using: composite
  steps:
    # uv's Pythons run from any folder. Those of setup-python need LD_LIBRARY_PATH on a self-hosted runner,
    # and the agent would inherit that.
    - id: uv
      uses: astral-sh/setup-uv@v7
      with: {version: "0.13.8", enable-cache: false, add-problem-matchers: false}
    - shell: bash
      env:
        UV: ${{ steps.uv.outputs.uv-path }}
        AGENT: ${{ inputs.agent }}
        SERVER: ${{ inputs.server }}
        COMMAND: ${{ inputs.command }}
        FLAGS: ${{ inputs.flags }}
        OUT: ${{ inputs.out }}
        BASELINE: ${{ inputs.baseline }}
      run: |
        venv=$RUNNER_TEMP/readproof
        "$UV" venv --quiet --no-project --no-config --managed-python --python 3.12 --clear "$venv"
        bin=$venv/bin
        [ -d "$bin" ] || bin=$venv/Scripts
        "$bin/python" -m ensurepip >/dev/null
        "$bin/python" -m pip install --quiet "$GITHUB_ACTION_PATH"
        read -r -d '' -a flags <<<"$FLAGS" || true
        targets=()
        [ -z "$AGENT" ] || targets+=(--agent "$AGENT")
        while read -r server; do
          [ -z "${server%$'\r'}" ] || targets+=(--server "${server%$'\r'}")
        done <<<"${SERVER:-}"
        if [ ${#targets[@]} = 0 ]; then
          echo "::error::readproof needs the input agent or server"
          exit 2
        fi
        if [ -n "${BASELINE:-}" ] && { [ ! -e "$BASELINE" ] || [ "$BASELINE" -ef "$OUT" ]; }; then
          echo "::error::baseline must be the report folder of an earlier run, and another than out"
          exit 2
        fi
        # A cached report folder may hold the summary of an earlier job.
        earlier=$(cat "$OUT/summary.md" 2>/dev/null || true)
        status=0
        "$bin/readproof" "${COMMAND:-run}" "${targets[@]}" --out "$OUT" "${flags[@]}" || status=$?
        summary=$(cat "$OUT/summary.md" 2>/dev/null || true)
        if [ -z "$summary" ] || [ "$summary" = "$earlier" ]; then
          summary="## readproof: error (exit code $status; see the log)"
        fi
        if [ -n "${BASELINE:-}" ] && [ "$status" -le 1 ]; then
          status=0
          "$bin/readproof" compare --out "$OUT" -- "$BASELINE" "$OUT" || status=$?
          comparison="## readproof compare: error (exit code $status; see the log)"
          [ "$status" -gt 1 ] || comparison=$(cat "$OUT/compare.md")
          summary=$comparison$'\n\n'$summary
        fi
        printf '%s\n' "$summary" >>"$GITHUB_STEP_SUMMARY"
        exit "$status"
