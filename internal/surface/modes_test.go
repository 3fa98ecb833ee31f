package surface

import (
	"fmt"
	"strings"
	"testing"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/policy"
)

const (
	longDescription = `"description":"Does a thing. It has a great deal more to say about how and why."`
	longSchema      = `"inputSchema":{"type":"object","properties":{"id":{"type":"integer","description":"Which one"}},"required":["id"]}`
	outlinedSchema  = `"inputSchema":{"type":"object","properties":{"id":{"type":"integer"}},"required":["id"]}`
)

// wordy makes a server from tools given as a name and, after a space, more members.
func wordy(tools ...string) Server {
	server := Server{Name: "wiki", Catalog: &catalog.Catalog{}}
	for _, tool := range tools {
		name, more, _ := strings.Cut(tool, " ")
		raw := strings.TrimSuffix(fmt.Sprintf(`{"name":%q,%s,%s,%s`, name, longDescription, longSchema, more), ",") + "}"
		server.Catalog.Tools = append(server.Catalog.Tools, catalog.ParseTool(raw))
	}
	return server
}

// forms lists the meta-tools, and then each listed tool with its form.
func forms(s *Surface) string {
	var words []string
	for _, tool := range s.Meta {
		words = append(words, tool.Name)
	}
	for _, route := range s.Listed {
		words = append(words, route.Name+[]string{":whole", ":outline", ":name"}[route.Form])
	}
	return strings.Join(words, " ")
}

func TestOnlyTheDescriptionAndTheSchemaChange(t *testing.T) {
	const rest = `"tomorrow":1.10,"annotations":{"title":"<\u00e9>"},"_meta":{"n":18446744073709551615}`
	const destructive = `"annotations":{"destructiveHint":true}`
	server := wordy("edit "+rest, "drop "+destructive)
	const byName = `"description":"…","inputSchema":{"type":"object","properties":{}},`
	for mode, want := range map[launch.Mode][]string{
		launch.Outline: {`{"name":"edit","description":"Does a thing.",` + outlinedSchema + "," + rest + "}",
			`{"name":"drop",` + longDescription + "," + outlinedSchema + "," + destructive + "}"},
		launch.Names: {`{"name":"edit",` + byName + rest + "}", `{"name":"drop",` + byName + destructive + "}"},
	} {
		s := Build([]Server{server}, Options{Mode: mode})
		if got := listed(s); got != "search_tools edit drop" {
			t.Fatalf("%s lists %s", mode, got)
		}
		for at, tool := range s.Tools()[1:] {
			if tool.Raw != want[at] {
				t.Errorf("%s gave\n%s, want\n%s", mode, tool.Raw, want[at])
			}
		}
	}
}

func TestWhatIsListedWhole(t *testing.T) {
	server := wordy("edit", "pinned", "ruled", `odd "inputSchema":{"$ref":"elsewhere.json"}`, `tiny "description":"","inputSchema":{"type":"object"}`,
		`wipe "inputSchema":{"type":"object","properties":{},"title":"Arguments"},"annotations":{"destructiveHint":true}`)
	server.Pin, server.Rules = []string{"pinned"}, []policy.Rule{rule(policy.Ask, "ruled"), rule(policy.Hook, "*")}
	for _, tt := range []struct {
		options Options
		want    string
	}{
		{Options{Mode: launch.Outline}, "search_tools edit:outline pinned:whole ruled:outline odd:whole tiny:whole wipe:outline"},
		{Options{Mode: launch.Names}, "search_tools edit:name pinned:whole ruled:name odd:whole tiny:whole wipe:outline"},
		{Options{Mode: launch.ToolSearch}, "search_tools edit:outline pinned:whole ruled:outline odd:whole tiny:whole wipe:outline"},
		{Options{Mode: launch.Names, ClientDefers: true}, "edit:whole pinned:whole ruled:whole odd:whole tiny:whole wipe:whole"},
	} {
		if got := forms(Build([]Server{server}, tt.options)); got != tt.want {
			t.Errorf("%+v\nlists %s,\n want %s", tt.options, got, tt.want)
		}
	}
}

func TestAServerKeepsItsOwnSearchTools(t *testing.T) {
	s := Build([]Server{wordy("search_tools", "use_tool")}, Options{Mode: launch.Outline})
	if got := forms(s); got != "search_tools_2 search_tools:outline use_tool:outline" || s.IsMeta("search_tools") {
		t.Errorf("lists %s", got)
	}
}

func TestOnlyToolsKnownToBeSafeAreHidden(t *testing.T) {
	server := wordy(
		`plain "title":"T","outputSchema":{},"execution":{"taskSupport":"forbidden"},"_meta":{"fastmcp":{}},"annotations":{"openWorldHint":true}`,
		`drop "annotations":{"destructiveHint":true}`, `merge "_meta":{"cursor/requiresConfirmation":true}`,
		`noted "annotations":{"tomorrowHint":true}`, `render "execution":{"taskSupport":"required"}`, `new "tomorrow":1`)
	const marked = "merge:name noted:name render:name new:name"
	s := Build([]Server{server}, Options{Mode: launch.ToolSearch})
	if got := forms(s); got != "search_tools use_tool drop:name "+marked {
		t.Errorf("tool search lists %s", got)
	}
	if !strings.Contains(s.Meta[1].Raw, `"annotations":{"openWorldHint":true}`) {
		t.Errorf("use_tool does not warn as its hidden tool does: %s", s.Meta[1].Raw)
	}
	hub := Build([]Server{server}, Options{Mode: launch.ToolSearch, Hub: true})
	if got := forms(hub); got != "search_tools use_tool "+marked || !strings.Contains(hub.Meta[1].Raw, `"destructiveHint":true`) {
		t.Errorf("a hub lists %s, with %s", got, hub.Meta[1].Raw)
	}
}

func TestAServerWithAnInterfaceHidesNothing(t *testing.T) {
	s := Build([]Server{wordy("edit", `chart "_meta":{"ui":{}}`)}, Options{Mode: launch.ToolSearch})
	if got := forms(s); got != "search_tools edit:outline chart:outline" || s.Fallback == "" {
		t.Errorf("lists %s, because %q", got, s.Fallback)
	}
}
