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
  context-budget:
    description: The limit for each client's whole prompt, with its guides, rules, skills and agents. Overrides .mcpbudget.json.
    default: ""
  base:
    description: A fetched git ref that the summary compares with.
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
    # actions/setup-go would put its Go on the PATH and set GOTOOLCHAIN for the rest of the caller's job.
    - name: Build mcpbudget
      shell: bash
      working-directory: ${{ github.action_path }}
      env:
        GOBIN: ${{ runner.temp }}/mcpbudget/bin
        GOCACHE: ${{ runner.temp }}/mcpbudget/cache
        GOMODCACHE: ${{ runner.temp }}/mcpbudget/modules
        GOFLAGS: -modcacherw
        GOTOOLCHAIN: auto
        GOWORK: "off"
        CGO_ENABLED: "0"
      run: |
        unset GOOS GOARCH GOEXPERIMENT
        # Go 1.21 and later fetch the version that go.mod needs. Without one, that version is unpacked for this step alone.
        if [ "$(go env GOTOOLCHAIN 2>/dev/null)" != auto ]; then
          version=$(sed -n 's/^go //p' go.mod)
          case $RUNNER_OS in Windows) system=windows ending=zip ;; macOS) system=darwin ending=tar.gz ;; *) system=linux ending=tar.gz ;; esac
          case $RUNNER_ARCH in ARM64) chip=arm64 ;; ARM) chip=armv6l ;; X86) chip=386 ;; *) chip=amd64 ;; esac
          pushd "$(mktemp -d "$RUNNER_TEMP/go.XXXXXX")" >/dev/null
          curl --fail --silent --show-error --location --retry 3 --output archive "https://go.dev/dl/go$version.$system-$chip.$ending"
          if [ "$ending" = zip ]; then unzip -q archive; else tar -xzf archive; fi
          unset GOROOT
          PATH=$PWD/go/bin:$PATH
          popd >/dev/null
        fi
        go install -buildvcs=false ./cmd/mcpbudget
        echo "$GOBIN" >>"$GITHUB_PATH"
    - name: Check the budget
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script as variables, so that none is ever read as shell code.
      env:
        MCPBUDGET_BUDGET: ${{ inputs.budget }}
        MCPBUDGET_SERVER_BUDGET: ${{ inputs.server-budget }}
        MCPBUDGET_CONTEXT_BUDGET: ${{ inputs.context-budget }}
        MCPBUDGET_BASE: ${{ inputs.base }}
        MCPBUDGET_LIVE: ${{ inputs.live }}
      run: |
        mcpbudget check --yes --format github --summary "$GITHUB_STEP_SUMMARY" --live="${MCPBUDGET_LIVE:-false}" \
          ${MCPBUDGET_BUDGET:+"--budget=$MCPBUDGET_BUDGET"} \
          ${MCPBUDGET_SERVER_BUDGET:+"--server-budget=$MCPBUDGET_SERVER_BUDGET"} \
          ${MCPBUDGET_CONTEXT_BUDGET:+"--context-budget=$MCPBUDGET_CONTEXT_BUDGET"} \
          ${MCPBUDGET_BASE:+"--base=$MCPBUDGET_BASE"}
