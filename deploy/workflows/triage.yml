# Copy to .github/workflows/triage.yml, and replace OWNER/triage with the repository that holds triage's releases.
name: triage

on:
  issues:
    types: [opened, edited, reopened]
  issue_comment:
    types: [created, edited, deleted]
  # These three keep the history in the Actions cache, which the two above can only read.
  push:
    paths: [.github/workflows/triage.yml, .github/triage.toml, .github/triage/**]
  schedule:
    - cron: "17 4 * * *"
  workflow_dispatch:

permissions:
  contents: read
  issues: write

jobs:
  triage:
    # Saves minutes: pull requests, other branches and other people's comments change nothing.
    if: >-
      !github.event.issue.pull_request
      && (github.event_name != 'push' || github.ref_name == github.event.repository.default_branch)
      && (github.event_name != 'issue_comment'
          || github.event.comment.user.id == github.event.issue.user.id
          || contains(github.event.comment.body, '/triage'))
    # One run at a time for each issue, so that two never post at once.
    concurrency:
      group: triage-${{ github.event.issue.number || 'history' }}
      # Without this, a newer run cancels the waiting one, and with it a `/triage`.
      queue: max
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: OWNER/triage/deploy/action@v0.1.0
