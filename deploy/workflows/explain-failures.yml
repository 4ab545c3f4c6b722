# Explains the failed jobs of another workflow in this one's summary.
# Copy to .github/workflows/, name your workflows below, and replace OWNER/triage.
name: Explain failures

on:
  workflow_run:
    workflows: [CI]
    types: [completed]

permissions:
  actions: read
  checks: read
  contents: read

jobs:
  explain:
    # A run whose job exceeds `timeout-minutes` ends as cancelled.
    if: contains(fromJSON('["failure", "cancelled", "timed_out"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: OWNER/triage/deploy/action@v0.1.0
