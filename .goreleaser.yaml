version: 2
project_name: mcpbudget

builds:
  - main: ./cmd/mcpbudget
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X mcpbudget/internal/launch.Version={{.Version}}"]
    mod_timestamp: "{{.CommitTimestamp}}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files: [README.md, LICENSE, CHANGELOG.md, docs/*]

checksum:
  name_template: checksums.txt

# Release notes are in CHANGELOG.md.
changelog:
  disable: true

# The archives are left in dist, for whichever host publishes them.
release:
  disable: true
