name: Keep Coding check
description: Judge a pull request for secrets, bent tests, loosened checks, broken tests and untested code.
branding: {icon: check-circle, color: green}

inputs:
  base:
    description: What to compare with. By default, the pull request's base branch.
  commands:
    description: The commands that test or lint, one on each line. By default, those that are found.
  kind:
    description: code, maintenance, tests or non-code. By default, it is told from the changed files.
  rewrites-tests:
    description: The tests, or files of checks, that are meant to change, one on each line.
  untested:
    description: New code that no test can reach, as PATH[::SYMBOL]=REASON, one on each line.
  timeout:
    description: The seconds that each command may take.
  working-directory:
    description: The folder of the checkout.
    default: .

runs:
  using: composite
  steps:
    # The project's own Python stays first on PATH, since its tests need it.
    - id: python
      uses: actions/setup-python@v5
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install Keep Coding
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/keep-coding"
        "$RUNNER_TEMP/keep-coding/bin/python" -m pip install --quiet \
          --constraint "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH"
    - name: Check the branch
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # The inputs reach the script only as variables, so the shell never reads them as code.
      env:
        KEEP_CODING_INPUT_BASE: ${{ inputs.base }}
        KEEP_CODING_INPUT_COMMANDS: ${{ inputs.commands }}
        KEEP_CODING_INPUT_KIND: ${{ inputs.kind }}
        KEEP_CODING_INPUT_REWRITES_TESTS: ${{ inputs.rewrites-tests }}
        KEEP_CODING_INPUT_UNTESTED: ${{ inputs.untested }}
        KEEP_CODING_INPUT_TIMEOUT: ${{ inputs.timeout }}
      run: |
        arguments=(--markdown)
        add_lines() {
          while IFS= read -r line; do
            if [[ $line =~ [^[:space:]] ]]; then arguments+=("$1=${line%$'\r'}"); fi
          done <<< "$2"
        }
        add_lines --base "$KEEP_CODING_INPUT_BASE"
        add_lines --command "$KEEP_CODING_INPUT_COMMANDS"
        add_lines --kind "$KEEP_CODING_INPUT_KIND"
        add_lines --rewrites-tests "$KEEP_CODING_INPUT_REWRITES_TESTS"
        add_lines --untested "$KEEP_CODING_INPUT_UNTESTED"
        add_lines --timeout "$KEEP_CODING_INPUT_TIMEOUT"

        # What the tests print must not be taken for a command to the runner.
        token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$token"
        trap 'echo "::$token::"' EXIT
        "$RUNNER_TEMP/keep-coding/bin/keep-coding" check "${arguments[@]}" | tee -a "$GITHUB_STEP_SUMMARY"
