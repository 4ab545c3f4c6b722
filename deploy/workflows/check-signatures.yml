# Checks a repository's own signatures on pull requests.
# Copy to .github/workflows/, and replace OWNER/triage with the repository that holds triage's releases.
name: Check signatures

on:
  pull_request:
    paths: [.github/triage/signatures/**, .github/workflows/check-signatures.yml]

permissions:
  contents: read

env:
  TRIAGE_REPOSITORY: OWNER/triage
  TRIAGE_VERSION: v0.1.0
  SIGNATURES: .github/triage/signatures

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      # The merge commit and its parents: the first is the base that the backtest compares with.
      - uses: actions/checkout@93cb6efe18208431cddfb8368fd83d5badbf9bfd # v5.0.1
        with:
          fetch-depth: 2
          persist-credentials: false

      - uses: actions/checkout@93cb6efe18208431cddfb8368fd83d5badbf9bfd # v5.0.1
        with:
          repository: ${{ env.TRIAGE_REPOSITORY }}
          ref: ${{ env.TRIAGE_VERSION }}
          path: .triage
          persist-credentials: false

      - name: Install triage
        run: |
          .triage/deploy/action/install "$GITHUB_SERVER_URL/$TRIAGE_REPOSITORY/releases/download" "$RUNNER_TEMP/triage-bin"
          echo "$RUNNER_TEMP/triage-bin" >>"$GITHUB_PATH"

      - name: Check and test
        id: check
        if: hashFiles(format('{0}/**/*.toml', env.SIGNATURES)) != ''
        run: |
          triage signatures check "$SIGNATURES" --format github
          triage signatures test "$SIGNATURES" --format github

      # There is one if the repository also runs triage.yml.
      - name: Restore the history
        id: history
        uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ runner.temp }}/triage-data
          key: triage-history-${{ github.run_id }}
          restore-keys: triage-history-

      - name: Backtest
        if: steps.check.outcome == 'success' && steps.history.outputs.cache-matched-key != ''
        run: >-
          triage signatures backtest "$SIGNATURES" --since HEAD^1 --format markdown
          --repo "$GITHUB_REPOSITORY" --data-dir "$RUNNER_TEMP/triage-data" >>"$GITHUB_STEP_SUMMARY"
