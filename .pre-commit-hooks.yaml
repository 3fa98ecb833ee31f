- id: mcpbudget
  name: mcpbudget check
  description: Hold the project's MCP servers and prompts to a token budget.
  language: golang
  entry: mcpbudget check --yes
  pass_filenames: false
  # Rules, hooks, agents and skills decide which tools a proxy lists, so they count as well as the server configs.
  # Any Markdown file may be a guide or be imported by one.
  files: |
    (?x)(^|/)(
      mcpbudget\.lock
      | \.mcpbudget\.json
      | [^/]*\.mdc?
      | \.(cursor|windsurf|cline|roo)rules(/.*)?
      | \.(claude|codex)-plugin/plugin\.json
      | \.(claude|cursor|gemini|codex|agents|roo)/(skills|agents|commands|rules)(/.*)?
      | \.mcp(\.lazy)?\.json
      | \.(claude|cursor|gemini|codex|agents|devin|qwen|kiro|roo|opencode)/.*\.(json|toml|md)
      | opencode\.jsonc?
      | \.github/(mcp|copilot/settings)\.json
      | \.vscode/(mcp(\.lazy)?|settings)\.json
    )$
  # The default type, file, would skip a config that is a symbolic link.
  types: []
