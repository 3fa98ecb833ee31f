package report

import (
	"fmt"
	"strings"
	"testing"

	"mcpbudget/analyze"
)

// resultNaming returns a failed check with this many servers, in which every text from outside is name.
func resultNaming(name string, servers int) *analyze.CheckResult {
	client := &analyze.CheckClient{Client: "cursor", Title: "Cursor", Complete: true}
	result := &analyze.CheckResult{
		Outcome: analyze.Breach, Window: 100, Clients: []*analyze.CheckClient{client}, Base: &analyze.Base{Ref: name, Note: name},
	}
	for range servers {
		client.Servers = append(client.Servers, &analyze.CheckServer{Name: name, Status: analyze.Measured})
		result.Findings = append(result.Findings, analyze.Finding{Rule: "drift", Severity: analyze.Error, File: name, Message: name, Fix: name})
		result.Base.Changes = append(result.Base.Changes, analyze.ServerChange{
			Client: name, Server: name, Change: analyze.Grown, Tools: []analyze.ToolChange{{Tool: name}},
		})
	}
	return result
}

func TestCheckKeepsNamesAsText(t *testing.T) {
	result := resultNaming("x\n::stop-commands::y\x1b[2J|<img src=z>[a](b)@team", 1)
	var table, markdown, github strings.Builder
	checkMarkdown(&markdown, result)
	if err := checkTable(Screen{Writer: &table, Width: 80}, result); err != nil {
		t.Fatal(err)
	}
	checkGitHub(Screen{Writer: &github}, result)
	for _, test := range []struct {
		text string
		live []string
	}{
		{table.String(), []string{"\x1b"}},
		{github.String(), []string{"\x1b", "\n::stop"}},
		{markdown.String(), []string{"\x1b", "\n::stop", "J|", "<img", "[a](", "@team"}},
	} {
		for _, live := range test.live {
			if strings.Contains(test.text, live) {
				t.Errorf("%q is live in:\n%s", live, test.text)
			}
		}
	}
}

func TestCheckMarkdownSaysWhatItLeavesOut(t *testing.T) {
	var out strings.Builder
	checkMarkdown(&out, resultNaming("server", 250))
	if got := strings.Count(out.String(), fmt.Sprintf("And %d more", 250-mostMarkdownRows)); got != 3 {
		t.Errorf("%d of 3 tables were cut short:\n%s", got, &out)
	}
}

func TestMarkdownSetsOnlyPlainCommandsAsCode(t *testing.T) {
	for fix, want := range map[string]string{
		"Run `mcpbudget lock` (`mcpbudget audit` lists them).": "Run `mcpbudget lock` (`mcpbudget audit` lists them).",
		"`mcpbudget migrate --server '<b>'` saves.":            "\\`mcpbudget migrate --server '&lt;b&gt;'\\` saves.",
	} {
		if got := markdownFix(fix); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}
