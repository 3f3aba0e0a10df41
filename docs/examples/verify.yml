# Copy to .github/workflows/verify.yml. It re-checks a pull request's checkpoints, and runs their commands again.
name: Verify checkpoints

# Never pull_request_target: a replay runs the pull request's code.
on: pull_request

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # --since needs the base branch, and the history shows rewritten receipts
          persist-credentials: false

      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      # Set this repository variable to where you install Keep Coding from, such as git+https://HOST/PATH@COMMIT.
      - name: Install Keep Coding
        run: pipx install "${SOURCE:?Set the repository variable KEEP_CODING_SOURCE}"
        env:
          SOURCE: ${{ vars.KEEP_CODING_SOURCE }}

      # Replace this with whatever your tests need, such as `npm ci`.
      - name: Install the project's dependencies
        run: python -m venv .venv && .venv/bin/pip install --editable . pytest

      # For a program that the default policy denies, first run: keep-coding policy allow PROGRAM --yes
      - name: Verify
        run: keep-coding verify --replay --since "origin/$GITHUB_BASE_REF"
