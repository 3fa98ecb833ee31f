package surface

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/policy"
)

// serverWith makes a server whose tools are read-only if their names start with "get".
func serverWith(name string, tools ...string) Server {
	server := Server{Name: name, Catalog: &catalog.Catalog{Instructions: "about " + name}}
	for _, tool := range tools {
		tool, meta, _ := strings.Cut(tool, " ")
		raw := fmt.Sprintf(`{"name":%q,"inputSchema":{},"annotations":{"readOnlyHint":%t},"_meta":{%s}}`, tool, strings.HasPrefix(tool, "get"), meta)
		server.Catalog.Tools = append(server.Catalog.Tools, catalog.ParseTool(raw))
	}
	return server
}

func rule(effect policy.Effect, glob string) policy.Rule {
	r := policy.Rule{Effect: effect, Text: glob, File: "/home/settings.json", ShortFile: "settings.json", Line: 3}
	glob, _, r.Conditional = strings.Cut(glob, "(")
	r.Matches = func(tool string) bool { return launch.Match([]string{glob}, tool) }
	r.Whole = glob == "*" && effect != policy.Hook && effect != policy.Unknown
	if !strings.Contains(glob, "*") {
		r.Exact = glob
	}
	return r
}

func listed(s *Surface) string {
	var names []string
	for _, tool := range s.Tools() {
		names = append(names, gjson.Get(tool.Raw, "name").Str)
	}
	return strings.Join(names, " ")
}

func TestRulesPinTools(t *testing.T) {
	const everything = "get_page search_pages drop_page"
	for _, tt := range []struct {
		rule policy.Rule
		want string
	}{
		{rule(policy.Deny, "drop_page"), "search_tools use_tool read_tool drop_page"},
		{rule(policy.Ask, "drop_*"), "search_tools use_tool read_tool drop_page"},
		{rule(policy.Allow, "get_page"), "search_tools use_tool get_page"},
		{rule(policy.Deny, "*"), "search_tools use_tool read_tool"},
		{rule(policy.Allow, "use_tool"), "search_tools use_tool read_tool"},
		{rule(policy.Deny, "use_tool(tool_name:get_*)"), "search_tools use_tool"},
		{rule(policy.Deny, "search_*"), everything},
		{rule(policy.Hook, "*"), everything},
		{rule(policy.Unknown, "*"), everything},
	} {
		server := serverWith("wiki", strings.Fields(everything)...)
		server.Rules = []policy.Rule{tt.rule}
		if got := listed(Build([]Server{server}, Options{})); got != tt.want {
			t.Errorf("%s %s lists %q, want %q", tt.rule.Effect, tt.rule.Text, got, tt.want)
		}
	}
}

func TestMetaToolsReachOnlyHiddenTools(t *testing.T) {
	server := serverWith("wiki", "get_page", "edit", "drop", "gone", `pay "anthropic/requiresUserInteraction":true`)
	server.Pin, server.Filters = []string{"dr*"}, []Filter{{Exclude: []string{"gone"}}}
	s := Build([]Server{server}, Options{})
	if got, want := listed(s), "search_tools use_tool read_tool drop pay"; got != want {
		t.Fatalf("listed %q, want %q", got, want)
	}
	for _, name := range []string{"drop", "DROP", " drop", "wiki/drop", "wiki/edit", "gone", "pay", "use_tool"} {
		if _, err := s.Through(name, false); err == nil {
			t.Errorf("use_tool reaches %q", name)
		}
	}
	if _, err := s.Through("edit", true); err == nil || err.Error() != "edit is not marked read-only: call it with use_tool" {
		t.Errorf("read_tool of a writing tool: %v", err)
	}
	if route, err := s.Through("get_page", true); err != nil || route.Tool.Name != "get_page" {
		t.Errorf("read_tool of a reading tool: %v", err)
	}
	if _, direct := s.Direct("edit"); direct {
		t.Error("a hidden tool can be called directly")
	}
	if s.Meta[1].ReadOnly || strings.Contains(s.Meta[1].Raw, "readOnlyHint") {
		t.Error("use_tool is marked read-only")
	}
	if got, want := s.Meta[0].Meta, `{"anthropic/searchHint":"get page get_page edit"}`; got != want {
		t.Errorf("_meta is %s, want %s", got, want)
	}
}

func TestAPinnedToolKeepsAMetaToolsName(t *testing.T) {
	server := serverWith("wiki", "search_tools", "edit")
	server.Rules = []policy.Rule{rule(policy.Deny, "search_tools")}
	if s := Build([]Server{server}, Options{}); len(s.Meta) > 0 || listed(s) != "search_tools edit" {
		t.Errorf("listed %q", listed(s))
	}
}

func TestHubNames(t *testing.T) {
	servers := []Server{serverWith("a.b", "edit", "one"), serverWith("a_b", "edit", "use_tool")}
	s := Build(servers, Options{Hub: true})
	for name, server := range map[string]int{"a.b/edit": 0, "a_b/edit": 1, "one": 0, "use_tool": 1} {
		if route, err := s.Through(name, false); err != nil || route.Server != server {
			t.Errorf("%s goes to server %d: %v", name, route.Server, err)
		}
	}
	if _, err := s.Through("edit", false); err == nil || err.Error() != "edit is ambiguous: use a.b/edit or a_b/edit" {
		t.Errorf("a shared name: %v", err)
	}
	if _, err := s.Through("a.b/one", false); !errors.Is(err, ErrUnknown) {
		t.Errorf("a second spelling: %v", err)
	}
	if s.Instructions != "" || !strings.Contains(s.Meta[0].Meta, `"anthropic/alwaysLoad":true`) {
		t.Errorf("instructions %q, _meta %s", s.Instructions, s.Meta[0].Meta)
	}
	if got, want := listed(Build(servers, Options{Hub: true, Mode: launch.Passthrough})), "a_b__edit one a_b__edit_2 a_b__use_tool"; got != want {
		t.Errorf("passthrough lists %q, want %q", got, want)
	}
}

func TestHubRefusesWhatTheClientCanNoLongerGuard(t *testing.T) {
	server := serverWith("wiki", "edit", "drop")
	server.Rules = []policy.Rule{rule(policy.Ask, "drop"), rule(policy.Allow, "edit")}
	for _, mode := range []launch.Mode{launch.ToolSearch, launch.Passthrough} {
		s := Build([]Server{server}, Options{Hub: true, Mode: mode})
		_, direct := s.Direct("drop")
		_, err := s.Through("drop", false)
		if direct || err == nil || err.Error() != "drop is not available through the hub, because of the ask rule drop (settings.json:3)" {
			t.Errorf("%s: direct %v, %v", mode, direct, err)
		}
	}
	// A hook on every tool fires under the hub's name too.
	server.Rules = []policy.Rule{rule(policy.Hook, "*")}
	if got := listed(Build([]Server{server}, Options{Hub: true, HubRules: server.Rules})); got != "edit drop" {
		t.Errorf("listed %q", got)
	}
}

func TestDescriptionStaysUnderTheClientsCap(t *testing.T) {
	var names []string
	for i := range 5000 {
		names = append(names, fmt.Sprint("tool_", i))
	}
	description := Build([]Server{serverWith("big", names...)}, Options{}).Meta[0].Description
	if len(description) > 4096 || !strings.HasSuffix(description, " more)") {
		t.Errorf("%d bytes, ending %q", len(description), description[len(description)-20:])
	}
}
