package clients

import (
	"slices"
	"testing"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/host"
	"mcpbudget/internal/project"
)

func TestEveryClientHasWhatAPlainOneNeeds(t *testing.T) {
	for _, client := range All() {
		if found, _ := ByID(client.ID); found != client || client.Format.Owner() != client {
			t.Errorf("%s is not found by its id, or by its format's", client.ID)
		}
		for field, missing := range map[string]bool{
			"Title": client.Title == "", "sources": client.sources == nil, "files": len(client.projectFiles)+len(client.userFiles) == 0,
			"AfterEdit": client.AfterEdit == nil, "Show": client.Show == nil, "Instructions": client.Instructions == nil,
			"Format.Key": client.Format.Key == "",
		} {
			if missing {
				t.Errorf("%s has no %s", client.ID, field)
			}
		}
	}
}

func TestALogDoesNotDependOnWhatWasReadBefore(t *testing.T) {
	machine := host.Machine{OS: "linux", Home: t.TempDir(), Dir: t.TempDir(), SystemRoot: t.TempDir()}
	newEnv := func() *Env {
		broken := map[string][]byte{}
		p := project.Open(machine, disk.New(broken), ProjectSigns(), false)
		for _, name := range []string{".claude/settings.json", ".cursor/hooks.json", ".codex/hooks.json"} {
			broken[p.RealPath(p.InHome(name))] = []byte("{")
		}
		return NewEnv(p, Request{})
	}
	used := newEnv()
	for _, client := range slices.Backward(All()) {
		client.Sources(used)
		client.Rules(used)
	}
	problems := 0
	for _, client := range All() {
		first, later := &Log{}, &Log{}
		client.Rules(newEnv().Logging(first))
		client.Rules(used.Logging(later))
		if !slices.Equal(first.Problems, later.Problems) || !slices.Equal(first.Watched(), later.Watched()) {
			t.Errorf("%s: read first, %+v; read later, %+v", client.ID, first, later)
		}
		problems += len(later.Problems)
	}
	if problems != 3 {
		t.Errorf("%d of the 3 broken files were reported", problems)
	}
}
