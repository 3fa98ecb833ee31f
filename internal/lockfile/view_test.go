package lockfile

import (
	"testing"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/surface"
	"mcpbudget/tokencount"
)

func TestTheLockRemembersWhichToolsCannotBeHidden(t *testing.T) {
	offered := &catalog.Catalog{}
	for _, raw := range []string{
		`{"name":"approved","_meta":{"anthropic/requiresUserInteraction":true}}`,
		`{"name":"destructive","annotations":{"destructiveHint":true}}`,
		`{"name":"plain"}`,
		`{"name":"unusual","futureField":1}`,
	} {
		offered.Tools = append(offered.Tools, catalog.ParseTool(raw))
	}
	counter, err := tokencount.New("o200k_base")
	if err != nil {
		t.Fatal(err)
	}
	var locked Server
	locked.Instructions, locked.Tools = Texts(offered, counter)
	for _, hub := range []bool{false, true} {
		listed := func(tools *catalog.Catalog) (names string) {
			for _, route := range surface.Build([]surface.Server{{Name: "s", Catalog: tools}}, surface.Options{Hub: hub}).Listed {
				names += " " + route.Name
			}
			return names
		}
		if got, want := listed(locked.Skeleton()), listed(offered); got != want || want == "" {
			t.Errorf("in a hub: %v; the lock lists%s, and the proxy%s", hub, got, want)
		}
	}
}
