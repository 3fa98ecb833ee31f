package surface

import (
	"strings"
	"testing"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
)

func TestResultLimits(t *testing.T) {
	const raw = `{"name":"x","outputSchema":{"type":"object"},"title":"X"}`
	offered := &catalog.Catalog{Tools: []catalog.Tool{
		{Name: "list", Raw: raw}, {Name: "read_file", Raw: raw}, {Name: "read_log", Raw: raw},
		{Name: "asks_more", Raw: raw, Meta: `{"anthropic/maxResultSizeChars":100000}`},
		{Name: "asks_less", Raw: raw, Meta: `{"anthropic/maxResultSizeChars":100}`},
		{Name: "draws", Raw: raw, Meta: `{"ui":{}}`},
	}}
	limits := launch.ResultLimits{All: 1000, ByGlob: map[string]int{"read_*": 0, "read_log": 300, "read_log*": 5}}
	want := map[string]int{"list": 1000, "read_log": 300, "asks_less": 1000}
	s := Build([]Server{{Catalog: offered, MaxResult: limits}}, Options{Mode: launch.Outline, ClientDefers: true})
	for _, route := range s.Listed {
		if keeps := route.Definition().Raw == raw; route.MaxResult != want[route.Name] || keeps != (route.MaxResult == 0) {
			t.Errorf("%s has the limit %d and is listed as %s", route.Name, route.MaxResult, route.Definition().Raw)
		}
	}
	if len(s.Meta) != 1 || s.Reader != launch.ReadResult || !s.Meta[0].ReadOnly {
		t.Errorf("the meta-tools are %v", s.Meta)
	}
}

func TestTheReaderIsListedOnlyForALimitAndTakesNoName(t *testing.T) {
	for _, test := range []struct {
		tool, glob, want string
	}{
		{"list", "other", "list"},
		{"list", "l*", "read_result list"},
		{"read_result", "*", "mcpbudget_read_result read_result"},
	} {
		server := Server{Catalog: &catalog.Catalog{Tools: []catalog.Tool{{Name: test.tool}}}}
		server.MaxResult.ByGlob = map[string]int{test.glob: 1000}
		var listed []string
		for _, tool := range Build([]Server{server}, Options{Mode: launch.Passthrough}).Tools() {
			listed = append(listed, tool.Name)
		}
		if got := strings.Join(listed, " "); got != test.want {
			t.Errorf("%s under %s: got %q, want %q", test.tool, test.glob, got, test.want)
		}
	}
}
