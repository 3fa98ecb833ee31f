package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/testserver"
	"mcpbudget/internal/upstream"
)

func write(t *testing.T, root, name, text string) string {
	t.Helper()
	path := filepath.Join(root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

func doubtOf(store Store, spec launch.Spec) Doubt {
	entry := store.Entry(spec)
	if stored := entry.Load(); stored != nil {
		return entry.Doubt(stored)
	}
	return "not stored"
}

func TestDoubtOfTheCatalogItself(t *testing.T) {
	now, tools := time.Now(), named("a").Tools
	for name, test := range map[string]struct {
		stored Catalog
		want   Doubt
	}{
		"fresh":              {Catalog{Tools: tools, Learned: now.Add(-23 * time.Hour)}, ""},
		"old":                {Catalog{Tools: tools, Learned: now.Add(-25 * time.Hour)}, Old},
		"from a wrong clock": {Catalog{Tools: tools, Learned: now.Add(25 * time.Hour)}, Old},
		"nothing":            {Catalog{Learned: now}, Empty},
		"no tools yet":       {Catalog{Capabilities: `{"tools":{}}`, Prompts: []string{"{}"}, Learned: now}, Empty},
		"only prompts":       {Catalog{Prompts: []string{"{}"}, Learned: now}, ""},
	} {
		store, spec := Store{Dir: t.TempDir()}, launch.Spec{Command: "x"}
		_ = store.Entry(spec).Save(&test.stored)
		if got := doubtOf(store, spec); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestDoubtOfFiles(t *testing.T) {
	dir := t.TempDir()
	for _, spec := range []launch.Spec{
		{Command: "x", Args: []string{"app.py"}},
		{Command: "x", Args: []string{"--config=app.py"}},
		{Command: "x", Args: []string{filepath.Join(dir, "app.py")}},
		{Command: "./app.py"},
	} {
		store, path := Store{Dir: t.TempDir()}, write(t, dir, "app.py", "one")
		spec.Dir = dir
		_ = store.Entry(spec).Save(named("a"))
		before := doubtOf(store, spec)
		// An older file is a change too, as after a package has been unpacked.
		_ = os.Chtimes(path, time.Time{}, time.Unix(1e9, 0))
		if after := doubtOf(store, spec); before != "" || after != FileChanged {
			t.Errorf("%s %s: %q before the change and %q after", spec.Command, spec.Args, before, after)
		}
	}
}

func TestWorktreesAreOneProject(t *testing.T) {
	root := realPath(t.TempDir())
	write(t, root, "main/.git/worktrees/tree/commondir", "../..\n")
	write(t, root, "tree/.git", "gitdir: ../main/.git/worktrees/tree\n")
	write(t, root, "other/.git/HEAD", "")
	for _, top := range []string{"main", "tree", "other"} {
		write(t, root, top+"/same.py", "same")
		write(t, root, top+"/branch.py", top[:4])
	}
	for _, test := range []struct {
		shared    bool
		arg, from string
		want      Doubt
	}{
		{false, "package", "tree", ""},
		{false, "package", "main/sub", ""},
		{false, "package", "other", OtherProject},
		{true, "package", "tree", ""},
		{true, "package", "other", "not stored"},
		{true, ".", "tree", ""},
		{true, "same.py", "tree", ""},
		{true, "branch.py", "tree", FileChanged},
	} {
		in := func(folder string) launch.Spec {
			spec := launch.Spec{Command: "x", Args: []string{test.arg}, Dir: filepath.Join(root, folder)}
			if test.shared {
				spec.Project = spec.Dir
			}
			return spec
		}
		store := Store{Dir: t.TempDir()}
		_ = store.Entry(in("main")).Save(named("a"))
		if got := doubtOf(store, in(test.from)); got != test.want {
			t.Errorf("%+v: got %q", test, got)
		}
	}
}

func TestFailureIsSealedAndEndsWithAListing(t *testing.T) {
	store := Store{Dir: t.TempDir()}
	entry := store.Entry(launch.Spec{Command: "x"})
	entry.SaveFailure(fmt.Errorf("%s was refused: %w", token, upstream.ErrNeedsAuth))
	if stored, _ := os.ReadFile(files(t, store.Dir)[0]); strings.Contains(string(stored), "DUMMYSECRET") {
		t.Error("the cache shows the secret")
	}
	if failure := entry.Failure(); failure == nil || !errors.Is(failure, upstream.ErrNeedsAuth) {
		t.Errorf("got %v", failure)
	}
	_ = entry.Save(named("a"))
	if failure := entry.Failure(); failure != nil {
		t.Errorf("%v is still remembered", failure)
	}
}

func TestMeasuringWaitsForLateTools(t *testing.T) {
	for name, test := range map[string]struct {
		state testserver.State
		want  int
	}{
		"late":   {testserver.State{Tools: []string{"a"}, Late: []string{"b", "c"}, Announces: true}, 3},
		"empty":  {testserver.State{Late: []string{"b"}, Announces: true}, 1},
		"chatty": {testserver.State{Tools: []string{"a"}, Chatty: true, Announces: true}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text, _ := json.Marshal(test.state)
			server := testserver.New(t, "state="+write(t, t.TempDir(), "state", string(text)))
			learned, err := Store{}.Learn(t.Context(), server.Spec, time.Minute)
			if err != nil || len(learned.Tools) != test.want {
				t.Errorf("got %+v, %v; want %d tools", learned, err, test.want)
			}
		})
	}
}

func TestMeasuringListensToAModernServer(t *testing.T) {
	t.Parallel()
	learned, err := Store{}.Learn(t.Context(), testserver.New(t, "sdk=modern", "late").Spec, time.Minute)
	if err != nil || !slices.ContainsFunc(learned.Tools, func(tool Tool) bool { return tool.Name == "late" }) {
		t.Errorf("got %+v, %v", learned, err)
	}
}
