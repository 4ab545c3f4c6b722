name: triage
description: Diagnoses the build failure in an issue, or explains a failed job's log in the step summary.
branding:
  icon: search
  color: gray-dark

inputs:
  log:
    description: Explain this log file in the step summary, whatever the event.
    default: ""
  failed-jobs:
    description: "`true` explains this run's failed and timed-out jobs in the step summary. Needs `actions: read` and `checks: read`."
    default: "false"
  binary:
    description: The path of a triage binary to use. By default, the release of this action's version is downloaded.
    default: ""

# No step names a field of the event: triage reads the event file itself.
runs:
  using: composite
  steps:
    - name: Install triage
      if: inputs.binary == ''
      shell: bash
      env:
        RELEASES: ${{ github.server_url }}/${{ github.action_repository || github.repository }}/releases/download
      run: '"$GITHUB_ACTION_PATH/install" "$RELEASES" "$RUNNER_TEMP/triage-bin"'

    - name: Restore the history
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/triage-data
        key: triage-history-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: triage-history-

    - name: Run triage
      id: triage
      shell: bash
      env:
        BINARY: ${{ inputs.binary || format('{0}/triage-bin/triage', runner.temp) }}
        LOG: ${{ inputs.log }}
        FAILED_JOBS: ${{ inputs.failed-jobs }}
        GITHUB_TOKEN: ${{ github.token }}
        TRIAGE_DATA_DIR: ${{ runner.temp }}/triage-data
      run: |
        set -- action
        if [ -n "$LOG" ]; then set -- "$@" "--log=$LOG"; fi
        if [ "$FAILED_JOBS" = true ]; then set -- "$@" --failed-jobs; fi
        "$BINARY" "$@"

    # Only runs that no outsider can start may write to the cache. A sync that failed half-way is kept too.
    - name: Save the history
      if: ${{ !cancelled() && steps.triage.outputs.save-history == 'true' }}
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/triage-data
        key: triage-history-${{ github.run_id }}-${{ github.run_attempt }}
