package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

const hookScenario = `
[windows] skip 'the scenario makes a PATH out of links'
[!exec:git] skip
exec git init -q
exec git config user.name a
exec git config user.email a@example.com
mkdir .git/hooks
cp hook .git/hooks/pre-commit
chmod 755 .git/hooks/pre-commit
exec git add .mcp.json .mcpbudget.json
! exec git commit -m heavy
stderr 'over-budget'

# A teammate without the binary can commit, and is told what was skipped.
mkdir bare
exec sh -c 'ln -s "$(command -v git)" bare/git'
env PATH=$WORK/bare
exec git commit -m heavy
stderr 'mcpbudget is not installed'
-- .mcp.json --
{"mcpServers": {"tracker": {"command": "sample", "args": ["tracker"]}}}
-- .mcpbudget.json --
{"budget": 100}
-- hook --
`

// TestHookAsPrinted runs the plain git hook that the manual gives.
func TestHookAsPrinted(t *testing.T) {
	page, err := os.ReadFile(filepath.Join("..", "..", "docs", "ci.md"))
	if err != nil {
		t.Fatal(err)
	}
	hook := regexp.MustCompile("(?s)(#!/bin/sh.*?)```").FindSubmatch(page)
	if hook == nil {
		t.Fatal("docs/ci.md has no hook")
	}
	script := filepath.Join(t.TempDir(), "hook.txtar")
	if err := os.WriteFile(script, append([]byte(hookScenario), hook[1]...), 0o600); err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{Files: []string{script}, Setup: func(env *testscript.Env) error {
		env.Setenv("HOME", t.TempDir())
		return nil
	}})
}
