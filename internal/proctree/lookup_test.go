package proctree

import (
	"os"
	"slices"
	"strings"
	"testing"

	"mcpbudget/internal/launch"
)

func TestWindowsSearchesOnlyAFolderThatTheEntryOwns(t *testing.T) {
	path := "Path=" + strings.Join([]string{"nodejs", "", "tools", ""}, string(os.PathListSeparator))
	for name, test := range map[string]struct {
		spec launch.Spec
		want []string
	}{
		"a personal server":     {launch.Spec{Env: []string{path}}, []string{"nodejs", "tools"}},
		"a project's server":    {launch.Spec{Env: []string{path}, OwnsDir: true}, []string{"", "nodejs", "tools"}},
		"a client that bars it": {launch.Spec{Env: []string{path, strings.ToUpper(noFolderSearch) + "=1"}, OwnsDir: true}, []string{"nodejs", "tools"}},
	} {
		if got := searchPath("windows", test.spec); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
		// cmd.exe must keep to the same rule when a batch file looks up its own commands.
		_, barred := launch.LookupEnv("windows", environment("windows", test.spec), noFolderSearch)
		if barred == slices.Contains(test.want, "") {
			t.Errorf("%s: %s is set: %v", name, noFolderSearch, barred)
		}
	}
}
