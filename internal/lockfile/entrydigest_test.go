package lockfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpbudget/internal/host"
	"mcpbudget/internal/workspace"
)

// The digests are those that committed locks hold. If this test fails, mend the code: the file never changes.
func TestEntryDigestsStayAsReleased(t *testing.T) {
	entries, _ := filepath.Abs("testdata/digest-entries.json")
	codexEntries, _ := filepath.Abs("testdata/digest-entries.toml")
	var got strings.Builder
	for _, config := range [][2]string{{"claude-code", entries}, {"codex", codexEntries}} {
		machine := host.Machine{OS: "linux", Home: t.TempDir(), Dir: t.TempDir(), SystemRoot: t.TempDir()}
		ws, err := workspace.Load(workspace.Options{Machine: machine, Clients: config[:1], Configs: config[1:]})
		if err != nil {
			t.Fatal(err)
		}
		for _, server := range ws.Servers {
			got.WriteString(server.Name + " " + EntryDigest(server) + "\n")
		}
	}
	want, err := os.ReadFile("testdata/digests.txt")
	if err != nil || got.String() != string(want) {
		t.Errorf("got:\n%swant:\n%s%v", &got, want, err)
	}
}
