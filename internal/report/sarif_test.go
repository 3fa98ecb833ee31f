package report

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"mcpbudget/analyze"
)

func awkwardFindings(root string) []analyze.Finding {
	return []analyze.Finding{
		{
			Rule: "over-budget", Severity: analyze.Error, File: filepath.Join(root, "a b", "x,y#.json"), Line: 3,
			Message: "[click](http://x) {0} 10%\r\n::error::forged \x1b[2J", Fix: "run it", Server: "s", Tokens: 7,
		},
		{Rule: "hint", Severity: analyze.Note, Message: "no file"},
		{Rule: "over-budget", Severity: analyze.Warning, File: "cd.json", Message: "no line"},
	}
}

func TestGitHubKeepsEachFindingOneCommand(t *testing.T) {
	root := t.TempDir()
	var out strings.Builder
	for _, finding := range awkwardFindings(root) {
		gitHubAnnotation(&out, finding, root)
	}
	want := "::error file=a b/x%2Cy#.json,line=3,title=mcpbudget over-budget::" +
		"[click](http://x) {0} 10%25 ::error::forged \uFFFD[2J%0AFix: run it\n" +
		"::notice title=mcpbudget hint::no file\n" +
		"::warning file=cd.json,title=mcpbudget over-budget::no line\n"
	if diff := cmp.Diff(want, out.String()); diff != "" {
		t.Error(diff)
	}
}

func TestSARIF(t *testing.T) {
	root := t.TempDir()
	var out strings.Builder
	if err := writeSARIF(&out, awkwardFindings(root), root); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"tool.driver.rules.#.id": `["over-budget","hint"]`,
		"results.#.ruleIndex":    `[0,1,0]`,
		"results.#.level":        `["error","note","warning"]`,
		"results.0.message.text": "\\[click\\](http://x) {{0}} 10% ::error::forged \uFFFD\\[2J\nFix: run it",
		"results.#.locations.0.physicalLocation.artifactLocation.uri": `["a%20b/x,y%23.json","cd.json"]`,
		"results.#.locations.0.physicalLocation.region.startLine":     `[3]`,
	} {
		if got := gjson.Get(out.String(), "runs.0."+path).String(); got != want {
			t.Errorf("%s = %s, want %s", path, got, want)
		}
	}
}

func TestSARIFWithoutFindingsHasEmptyResults(t *testing.T) {
	var out strings.Builder
	if err := writeSARIF(&out, nil, ""); err != nil {
		t.Fatal(err)
	}
	if got := gjson.Get(out.String(), "runs.0.results").Raw; got != "[]" {
		t.Errorf("results = %s, want []: null means that the tool did not run", got)
	}
}

func TestGitHubsFingerprintSurvivesAMoveAndTellsFindingsApart(t *testing.T) {
	fingerprints := func(line int, messages ...string) []string {
		root := t.TempDir()
		var findings []analyze.Finding
		for _, message := range messages {
			findings = append(findings, analyze.Finding{Rule: "drift", File: filepath.Join(root, "a.json"), Line: line, Message: message})
		}
		var out strings.Builder
		if err := writeSARIF(&out, findings, root); err != nil {
			t.Fatal(err)
		}
		var hashes []string
		for _, hash := range gjson.Get(out.String(), "runs.0.results.#.partialFingerprints.primaryLocationLineHash").Array() {
			hashes = append(hashes, hash.Str)
		}
		return hashes
	}
	before := fingerprints(2, "tool1 grew by 5", "tool2 grew by 5", "other grew by 5")
	if len(before) != 3 || before[0] == before[1] || before[0] == before[2] {
		t.Fatalf("got %v", before)
	}
	if diff := cmp.Diff(before, fingerprints(9, "tool1 grew by 1,200", "tool2 grew by 7", "other grew by 7")); diff != "" {
		t.Error(diff)
	}
}

func TestAColonInAFileNameIsNoSeparator(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a file's name cannot hold a colon")
	}
	finding, root := analyze.Finding{Rule: "hint", Severity: analyze.Note, File: "c:d.json"}, t.TempDir()
	var out strings.Builder
	gitHubAnnotation(&out, finding, root)
	if err := writeSARIF(&out, []analyze.Finding{finding}, root); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(out.String(), "file=c%3Ad.json,") || !strings.Contains(out.String(), `"./c:d.json"`) {
		t.Error(out.String())
	}
}
