package report

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpbudget/analyze"
	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
)

const hostileName = "</script></pre></noscript><img src=x onerror=alert(1)><!-- {{script}} \x1b[2J\u202e"

func pageFor(t *testing.T, name string) (markup string, data page) {
	t.Helper()
	server := &analyze.Server{
		Name: name, File: name, Status: analyze.Measured, Mode: "direct",
		Figures: analyze.Figures{Loaded: 1000}, Lazy: analyze.Figures{Loaded: 400},
		Tools: []analyze.Tool{{Name: "hidden", Tokens: 590, Listed: 600, Loaded: 600}, {Name: name, Tokens: 290, Listed: 300, Loaded: 300, Lazy: 300, Pinned: name}},
	}
	failed := &analyze.Server{Name: "down", Status: analyze.Failed, Reason: name}
	var out strings.Builder
	err := writeHTML(&out, &analyze.Report{Report: api.Report{
		Window: 2000, Budget: 500, Root: name,
		Clients: []*analyze.Client{{
			Client: clients.WithTranscripts().ID, Figures: server.Figures, Lazy: server.Lazy, Servers: []*analyze.Server{server, failed},
			Context: &analyze.Context{Items: []analyze.ContextItem{{Kind: "guide", Name: name, File: name, Note: name}}},
			Agents:  []analyze.Agent{{Name: name, File: name, Servers: []string{name}}},
		}},
		Usage:    &analyze.Usage{Sessions: 1, Costliest: []analyze.ToolResults{{Server: name, Tool: name, Calls: 1}}},
		Findings: []analyze.Finding{{Rule: "heavy-server", Message: name, Fix: name, File: name}},
	}}, AuditOptions{})
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(between(out.String(), `type="application/json">`, "</script>")), &data); err != nil {
		t.Fatal(err)
	}
	return out.String(), data
}

func between(text, start, end string) string {
	_, text, _ = strings.Cut(text, start)
	text, _, _ = strings.Cut(text, end)
	return text
}

func TestHTMLKeepsNamesAsText(t *testing.T) {
	hostile, _ := pageFor(t, hostileName)
	tame, _ := pageFor(t, "forge")
	tags := regexp.MustCompile(`<[^ ]`)
	if diff := cmp.Diff(tags.FindAllString(tame, -1), tags.FindAllString(hostile, -1)); diff != "" {
		t.Errorf("a name changed the markup: %s", diff)
	}
	for _, control := range []string{"\x1b", `\u001b`, "\u202e"} {
		if strings.Contains(hostile, control) {
			t.Errorf("the page holds %q", control)
		}
	}
	if sink := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|document\.write|eval\(`).FindString(tame); sink != "" {
		t.Errorf("the script uses %s", sink)
	}
}

func TestHTMLAllowsOnlyItsOwnScriptAndStyle(t *testing.T) {
	markup, _ := pageFor(t, "forge")
	want := "default-src 'none'; base-uri 'none'; form-action 'none'; style-src " + hashSource(between(markup, "<style>", "</style>")) +
		"; script-src " + hashSource(between(markup, "<script>", "</script>"))
	if got := between(markup, `"Content-Security-Policy" content="`, `"`); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	// A browser hashes CRLF as LF, and would then refuse the script.
	if strings.Contains(markup, "\r") || strings.Contains(markup, "://") {
		t.Error("the page holds a carriage return or an address")
	}
}

func TestTreemapsAddUp(t *testing.T) {
	_, data := pageFor(t, "pinned")
	want := []view{
		{"Now", analyze.Figures{Loaded: 1000}, []tile{{0, 1000, []part{{"hidden", 600}, {"pinned", 300}, {"instructions", 100}}}}},
		{"After mcpbudget migrate", analyze.Figures{Loaded: 400}, []tile{{0, 400, []part{{"pinned", 300}, {"meta-tools and instructions", 100}}}}},
	}
	if diff := cmp.Diff(want, data.Clients[0].Views); diff != "" {
		t.Error(diff)
	}
}

func TestFindingsStayTextInOtherFormats(t *testing.T) {
	var out strings.Builder
	if err := writeJSON(&out, "é\x1b\u009b\u202e"); err != nil || out.String() != `"é\u001b\u009b\u202e"`+"\n" {
		t.Errorf("got %q, %v", out.String(), err)
	}
	for fix, want := range map[string]string{
		"Run `mcpbudget lock`, or `mcpbudget migrate --server a_b` now.": "Run `mcpbudget lock`, or `mcpbudget migrate --server a_b` now.",
		"`x` `mcpbudget a|<b>`": "\\`x\\` \\`mcpbudget a\\|&lt;b&gt;\\`",
	} {
		if got := markdownFix(fix); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFindingsFollowTheClient(t *testing.T) {
	data := newPage(&analyze.Report{Report: api.Report{
		Clients:  []*analyze.Client{{Client: "a"}, {Client: "b"}},
		Findings: []analyze.Finding{{Client: "a"}, {Client: "b"}, {Client: "a", AlsoIn: " b"}, {}, {Client: "without-a-tab"}},
	}})
	if diff := cmp.Diff([][]int{{0, 2, 3, 4}, {1, 2, 3, 4}}, [][]int{data.Clients[0].Findings, data.Clients[1].Findings}); diff != "" {
		t.Error(diff)
	}
}
