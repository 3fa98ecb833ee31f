package search

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// toolsOf reads lines of "server/name: description", and names the tools as a hub does.
func toolsOf(lines string) []Tool {
	var tools []Tool
	uses := map[string]int{}
	for line := range strings.Lines(strings.TrimSpace(lines)) {
		label, description, _ := strings.Cut(strings.TrimSpace(line), ": ")
		server, name, _ := strings.Cut(label, "/")
		tools = append(tools, Tool{Server: server, Name: name, Call: label, Description: description, Schema: `{"type":"object"}`})
		uses[name]++
	}
	for i, tool := range tools {
		if uses[tool.Name] == 1 {
			tools[i].Call = tool.Name
		}
	}
	return tools
}

var hub = sync.OnceValue(func() *Index {
	return New(toolsOf(`
		forge/get_issue_link: Get a link between two issues.
		forge/get_issue: Get an issue.
		forge/list_issues: List the issues of a repository.
		forge/delete_issue: Delete an issue.
		forge/create_issue: Create an issue.
		forge/list_merge_requests: List the merge requests of a repository.
		forge/approve_merge_request: Approve a merge request.
		forge/unapprove_merge_request: Unapprove a merge request.
		planner/create_issue: Create an issue.
		planner/label_delete: Takes a label from the board.
		planner/label_list: Gives the labels of the board.
		disk/read_file: Read a file. DEPRECATED: use read_text_file.
		disk/read_text_file: Read a file.
		disk/createDirectory: Create a directory.
		disk/merge_pdf: Merge PDF files.
		web/take_screenshot: Take a screenshot of the page.
		web/take_heapsnapshot: Capture what the page has allocated.
		web/fetch_page: Download a URL.
		web/web: Search the web.
		shop/create_refund: Create a refund.
		shop/list_customers: List customers.
		shop/getCustomerById: Get a customer.
		shop/get_customer_tier: Get a customer tier.
		shop/get_custom_field: Get a custom field.
		shop/get_property: Get a property.
		shop/cancel_subscription: Cancel a subscription.
		timescaledb/run_sql: Run a statement.
		asia/tool_a: 查询城市的天气预报
		asia/tool_b: ファイルをダウンロードします
		asia/tool_c: 주식 가격을 조회합니다
		asia/tool_d: 给猫拍照`))
})

func calls(answer Answer) []string {
	var names []string
	for _, hit := range answer.Hits {
		names = append(names, hit.Call)
	}
	return names
}

func TestBestHit(t *testing.T) {
	for _, test := range []struct{ why, query, want string }{
		{"the name is covered", "get issue", "get_issue"},
		{"a plural wants a list", "show issues", "list_issues"},
		{"no verb means no deleting", "issue", "get_issue"},
		{"a verb last", "issue delete", "delete_issue"},
		{"a noun that could be a verb", "planner board label", "label_list"},
		{"a synonym", "get rid of a ticket", "delete_issue"},
		{"a named server", "open a ticket in planner", "planner/create_issue"},
		{"a server in a URL", "create an issue at https://planner.example.com/acme", "planner/create_issue"},
		{"an abbreviation", "list MRs", "list_merge_requests"},
		{"another product's word", "list pull requests", "list_merge_requests"},
		{"a phrase with a gap", "call the subscription off", "cancel_subscription"},
		{"a phrase", "they want their money back", "create_refund"},
		{"an undoing", "withdraw merge request approval", "unapprove_merge_request"},
		{"a deprecated tool", "read a file", "read_text_file"},
		{"the exact name of a deprecated tool", "read_file", "read_file"},
		{"a name in another style", "create-directory", "createDirectory"},
		{"a client's name", "mcp__planner__create_issue", "planner/create_issue"},
		{"a missing letter", "screnshot", "take_screenshot"},
		{"swapped letters", "rfeund", "create_refund"},
		{"two slips in a long word", "subscripshon", "cancel_subscription"},
		{"a misspelt server", "planer create issue", "planner/create_issue"},
		{"words run together", "makefolder directory", "createDirectory"},
		{"three words run together", "listmergerequest", "list_merge_requests"},
		{"a word in two", "screen shot", "take_screenshot"},
		{"a compound in a name", "heap", "take_heapsnapshot"},
		{"the start of a word", "timesc", "run_sql"},
		{"words with one stem", "customers", "list_customers"},
		{"the plural of a word kept apart", "properties", "get_property"},
		{"a plural without vowels", "PDFs", "merge_pdf"},
		{"a literal's kind", "https://example.com/refund", "fetch_page"},
		{"a quoted title", `create a folder named "customer refund"`, "createDirectory"},
		{"a tracker's key", "delete WEB-12 for me", "delete_issue"},
		{"a tool's name in a sentence", "call get_issue on the linked one", "get_issue"},
		{"a name that ends in its argument", "shop customer", "getCustomerById"},
		{"Chinese", "天气", "tool_a"},
		{"one Chinese character", "猫", "tool_d"},
		{"Japanese", "ダウンロード", "tool_b"},
		{"Korean", "가격", "tool_c"},
		{"English for Chinese", "weather", "tool_a"},
	} {
		if got := calls(hub().Search(Query{Text: test.query})); len(got) == 0 || got[0] != test.want {
			t.Errorf("%s: %q found %q, want %s first", test.why, test.query, got, test.want)
		}
	}
}

func TestSchemasAreSearched(t *testing.T) {
	x := New([]Tool{
		{Name: "a", Call: "a", Schema: `{"properties":{"pixelRatio":{"type":"number"}}}`},
		{Name: "b", Call: "b", Schema: `{"properties":{"to":{"items":{"anyOf":[{"enum":["webp"]}]}}}}`},
		{Name: "c", Call: "c", Schema: `{"properties":{"n":{"description":"The zebra"}}}`},
	})
	for query, want := range map[string]string{"pixel": "a", "webp": "b", "zebras": "c"} {
		if got := calls(x.Search(Query{Text: query})); !slices.Equal(got, []string{want}) {
			t.Errorf("%q found %q, want only %s", query, got, want)
		}
	}
}

func TestAnswerText(t *testing.T) {
	const servers = "\n# Try other words, or a server's name to list its tools. Servers (tools): " +
		"forge (8), planner (3), disk (4), web (4), shop (7), timescaledb (1), asia (4)"
	for _, test := range []struct {
		query Query
		want  string
	}{
		{Query{Text: "refund", MaxResults: 1}, "create_refund — [shop] Create a refund.\n (no parameters)"},
		{Query{Text: "issue", Server: "Planner", MaxResults: 1}, "planner/create_issue — Create an issue.\n (no parameters)"},
		{Query{Text: "zzz"}, `# No tool matches "zzz".` + servers},
		{Query{}, "# The query is empty." + servers},
		{Query{Text: "issue", Server: "nope"}, `# No server named "nope" has tools here.` + servers},
		{Query{Text: "select:"}, "# select: takes tool names, as in select:a,b." + servers},
		{Query{Text: "zzz", Server: "timescaledb"}, `# No tool matches "zzz".
# Try other words. "timescaledb" has 1 tool: run_sql`},
		{Query{Text: "WEB", MaxResults: 2}, `# "web" has 4 tools. select:NAME gives a tool's full description and schema.
web — Search the web.
 (no parameters)
take_screenshot — Take a screenshot of the page.
 (no parameters)
# And 2 more: search by keywords to find them.`},
		{Query{Server: "timescaledb"}, `# "timescaledb" has 1 tool. select:NAME gives a tool's full description and schema.
run_sql — Run a statement.
 (no parameters)`},
		{Query{Text: "timescaledb tools"}, `# "timescaledb" has 1 tool. select:NAME gives a tool's full description and schema.
run_sql — Run a statement.
 (no parameters)`},
		{Query{Text: "select:run_sql, create_issue run_sql,zzz"}, `run_sql — [timescaledb] Run a statement.
 inputSchema: {"type":"object"}
forge/create_issue — Create an issue.
 inputSchema: {"type":"object"}
planner/create_issue — Create an issue.
 inputSchema: {"type":"object"}
# No tool is named "zzz".`},
	} {
		if diff := cmp.Diff(test.want, hub().Search(test.query).Text); diff != "" {
			t.Errorf("%+v:\n%s", test.query, diff)
		}
	}
	if got, want := New(nil).Search(Query{Text: "a"}).Text, "# No tool matches \"a\".\n# There are no tools."; got != want {
		t.Errorf("with no tools: got %q, want %q", got, want)
	}
}

func TestSelectKeepsEverything(t *testing.T) {
	x := New([]Tool{{
		Name: "a, b", Call: "a, b", Description: "First.\r\n\r\nSecond.\n  - third",
		Schema: "{\n \"x-extra\": 9223372036854775807,\n \"title\": \"a\u2028b\"\n}",
	}})
	want := "a, b — First.\n Second.\n   - third\n" + ` inputSchema: {"x-extra":9223372036854775807,"title":"a\u2028b"}`
	if diff := cmp.Diff(want, x.Search(Query{Text: "select:a, b"}).Text); diff != "" {
		t.Error(diff)
	}
}

func TestSharedWarningIsNoSummary(t *testing.T) {
	x := New(toolsOf(`
		s/a: This tool changes data. Use it with care. Paints a wall.
		s/b: This tool changes data. Use it with care. Lays a floor.
		s/c: This tool changes data. Use it with care. Hangs a door.`))
	if got, want := summaryLine(&x.entries[1], ""), "b — Lays a floor.\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNearest(t *testing.T) {
	for name, want := range map[string][]string{
		"create_issue":       {"forge/create_issue", "planner/create_issue"},
		"planer/create_isue": {"planner/create_issue", "forge/create_issue"},
		"remove_issue":       {"delete_issue"},
		"tool_e":             {"tool_a", "tool_b"},
		"zzz":                nil,
	} {
		if got := hub().Nearest(name, max(len(want), 1)); !slices.Equal(got, want) {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestConcurrentSearchesAgree(t *testing.T) {
	query := Query{Text: "remove the isue from a reposit"}
	want := hub().Search(query).Text
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if got := hub().Search(query).Text; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
	group.Wait()
}

func TestVocabularyIsWellFormed(t *testing.T) {
	kinds := strings.Fields("apart forms same like near stop common noun particle opener reads lists creates updates deletes executes")
	l := newLexicon()
	for i, line := range strings.Split(vocabulary, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		place := fmt.Sprint("vocabulary.txt:", i+1)
		kind, entries, _ := strings.Cut(line, ": ")
		if !slices.Contains(kinds, kind) {
			t.Errorf("%s: unknown kind %q", place, kind)
		}
		for entry := range strings.SplitSeq(strings.Replace(entries, " > ", ", ", 1), ", ") {
			words := l.appendWords(nil, entry)
			if entry == "" || strings.Join(words, " ") != entry {
				t.Errorf("%s: no text can match %q, which is read as %q", place, entry, words)
			}
			if kind == "noun" && l.sense(l.find(entry)).action == 0 {
				t.Errorf("%s: %q is not listed as a verb", place, entry)
			}
		}
	}
}
