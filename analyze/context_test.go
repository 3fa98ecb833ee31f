package analyze_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpbudget/analyze"
)

func TestFindingsOnHeavyText(t *testing.T) {
	words := func(count int) string { return strings.Repeat("word ", count) + "\n" }
	dir := t.TempDir()
	for name, text := range map[string]string{
		"CLAUDE.md":           "# Small\n@logo.png @.env\n# Large\n" + words(2000) + "# Middle\n" + words(1000),
		"logo.png":            "PNG\x00",
		".env":                "# the password is hunter2\n" + words(3000) + "# other\n",
		".claude/CLAUDE.md":   words(1 << 20),
		".claude/agents/a.md": "---\nname: talker\ndescription: " + words(300) + "---\n",
	} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	report, err := analyze.Audit(t.Context(), analyze.Options{Dir: dir, Home: t.TempDir(), Clients: []string{"claude-code"}})
	if err != nil {
		t.Fatal(err)
	}
	var said strings.Builder
	for _, finding := range report.Findings {
		fmt.Fprintf(&said, "%s saves %d: %s\n", finding.Rule, finding.Tokens, finding.Message)
	}
	for _, want := range []string{
		"heavy-guide saves 3008: The guide CLAUDE.md",
		`Its heaviest sections: "Large" (2,004, line 3), "Middle" (1,004, line 5).`,
		"The guide .env adds",
		"long-description saves 240: The description of the agent talker takes 300 tokens.",
		"broken-import saves 0: For Claude Code, @logo.png is not counted: it is not text.",
		"truncated-guide saves 0: For Claude Code, none of .claude/CLAUDE.md is loaded: it is larger than 4 MB.",
	} {
		if !strings.Contains(said.String(), want) {
			t.Errorf("no %q in:\n%s", want, &said)
		}
	}
	if strings.Contains(said.String(), "hunter2") {
		t.Error("a comment of an imported file was quoted")
	}
}

func TestReplacingAClientsOwnSkillIsNeverNegative(t *testing.T) {
	dir := t.TempDir()
	skill := filepath.Join(dir, ".claude", "skills", "code-review", "SKILL.md")
	if err := errors.Join(os.MkdirAll(filepath.Dir(skill), 0o700), os.WriteFile(skill, []byte("---\ndescription: Review code\n---\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, words := range []int{0, 1000} {
		if err := os.WriteFile(filepath.Join(dir, "CLAUDE.md"), []byte(strings.Repeat("word ", words)), 0o600); err != nil {
			t.Fatal(err)
		}
		report, err := analyze.Audit(t.Context(), analyze.Options{Dir: dir, Home: t.TempDir(), Clients: []string{"claude-code"}})
		if err != nil {
			t.Fatal(err)
		}
		got, sum := report.Clients[0].Context, 0
		for _, item := range got.Items {
			sum += item.Tokens
		}
		if got.Items[len(got.Items)-1].Tokens != 7 || got.Replaced != 259 || got.Tokens != max(0, sum-259) {
			t.Errorf("with a guide of %d words: %+v", words, got)
		}
	}
}
