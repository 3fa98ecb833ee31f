name: mcpbudget
description: Hold the project's MCP servers to a token budget, from mcpbudget.lock.
branding:
  icon: bar-chart-2
  color: blue
inputs:
  budget:
    description: The limit for each client, as tokens (20000) or a share of the window (10%). Overrides .mcpbudget.json.
    default: ""
  server-budget:
    description: The limit for each server. Overrides .mcpbudget.json.
    default: ""
  base:
    description: A fetched git ref whose lock the summary compares with.
    default: ""
  live:
    description: With true, start the servers and fail on any drift from the lock. They need their runtimes and credentials.
    default: "false"
  working-directory:
    description: The project's folder.
    default: .
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build mcpbudget
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        GOBIN: ${{ runner.temp }}/mcpbudget
        GOWORK: "off"
        CGO_ENABLED: "0"
      run: |
        go install -buildvcs=false ./cmd/mcpbudget
        echo "$GOBIN" >>"$GITHUB_PATH"
    - name: Check the budget
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script as variables, so that none is ever read as shell code.
      env:
        MCPBUDGET_BUDGET: ${{ inputs.budget }}
        MCPBUDGET_SERVER_BUDGET: ${{ inputs.server-budget }}
        MCPBUDGET_BASE: ${{ inputs.base }}
        MCPBUDGET_LIVE: ${{ inputs.live }}
      run: |
        mcpbudget check --yes --format github --summary "$GITHUB_STEP_SUMMARY" --live="${MCPBUDGET_LIVE:-false}" \
          ${MCPBUDGET_BUDGET:+"--budget=$MCPBUDGET_BUDGET"} \
          ${MCPBUDGET_SERVER_BUDGET:+"--server-budget=$MCPBUDGET_SERVER_BUDGET"} \
          ${MCPBUDGET_BASE:+"--base=$MCPBUDGET_BASE"}
