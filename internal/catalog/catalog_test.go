package catalog

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/testserver"
	"mcpbudget/internal/upstream"
)

func TestMain(m *testing.M) { testserver.Main(m) }

const token = "DUMMYSECRET-0123456789"

func withToken(server *testserver.Server) launch.Spec {
	spec := server.Spec
	spec.Env, spec.Vars = append(spec.Env, "TOKEN="+token), map[string]string{"TOKEN": token}
	return spec
}

func files(t *testing.T, dir string) (paths []string) {
	t.Helper()
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if info, _ := entry.Info(); path != dir && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		if !entry.IsDir() {
			paths = append(paths, path)
		}
		return nil
	})
	return paths
}

func TestLearn(t *testing.T) {
	for options, want := range map[string]string{
		"":                       "14 tools, 1 prompts, 1 resources",
		"page=3 banner":          "14 tools, 1 prompts, 1 resources",
		"cursor=same":            "14 tools, 1 prompts, 1 resources",
		"stubborn":               "14 tools, 1 prompts, 1 resources",
		"refuse=prompts/list":    "14 tools, 0 prompts, 1 resources",
		"hang=resources/list":    "14 tools, 1 prompts, 0 resources",
		"sdk=modern":             "4 tools, 1 prompts, 1 resources",
		"cursor=endless page=2":  "2 tools, 1 prompts, 1 resources",
		"cursor=endless":         "tools/list does not end: its first 100 pages are empty",
		"cursor=inventive quiet": "tools/list does not end: it is over 10000 pages or 128 MB",
		"exit=initialize":        "the server ended with exit status 4; stderr: Error: bad token ***",
		"refuse=initialize":      "initialize failed with error -32000: refused with ***",
		"refuse=tools/list":      "tools/list failed with error -32000: refused with ***",
	} {
		t.Run(options, func(t *testing.T) {
			t.Parallel()
			server := testserver.New(t, strings.Fields(options)...)
			learned, err := Store{}.Learn(t.Context(), withToken(server), time.Minute)
			got := fmt.Sprint(err)
			if err == nil {
				got = fmt.Sprintf("%d tools, %d prompts, %d resources", len(learned.Tools), len(learned.Prompts), len(learned.Resources))
			}
			if got != want || server.Starts() != 1 || server.Running() != 0 {
				t.Errorf("got %q after %d starts with %d left running, want %q", got, server.Starts(), server.Running(), want)
			}
		})
	}
}

func TestLearnGivesUpOnSilence(t *testing.T) {
	server := testserver.New(t, "hang=initialize")
	store := Store{Dir: t.TempDir()}
	_, err := store.Learn(t.Context(), server.Spec, 50*time.Millisecond)
	if fmt.Sprint(err) != "no answer within 50ms" || server.Running() != 0 {
		t.Errorf("got %v with %d left running", err, server.Running())
	}
	if store.Entry(server.Spec).Failure() == nil || store.Cached(server.Spec) != nil {
		t.Error("the server is not stored as failed and unknown")
	}
}

func TestStoreKeepsBytesAndShowsNoSecret(t *testing.T) {
	store, spec := Store{Dir: t.TempDir()}, withToken(testserver.New(t))
	learned, err := store.Learn(t.Context(), spec, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(learned, store.Cached(spec), cmpopts.IgnoreUnexported(Catalog{})); diff != "" || !strings.Contains(learned.Tools[0].Raw, token) {
		t.Fatal(learned.Tools[0].Raw, diff)
	}
	path := files(t, store.Dir)[0]
	good, _ := os.ReadFile(path)
	if strings.Contains(path+string(good), "DUMMYSECRET") {
		t.Error("the cache shows the secret")
	}
	flipped := append([]byte(nil), good...)
	flipped[len(good)/2] ^= 1
	for _, damaged := range [][]byte{nil, []byte("{"), good[:len(magic)+1], good[:len(good)-1], flipped} {
		_ = os.WriteFile(path, damaged, 0o600)
		if store.Cached(spec) != nil {
			t.Errorf("a damaged file of %d bytes was served", len(damaged))
		}
	}
}

func named(names ...string) *Catalog {
	c := &Catalog{Learned: time.Now(), ServerInfo: `{"version":"1"}`}
	for _, name := range names {
		c.Tools = append(c.Tools, ParseTool(`{"name":"`+name+`","description":"a\nb"}`))
	}
	return c
}

func first(c *Catalog) string {
	if c == nil {
		return "nothing"
	}
	return c.Tools[0].Name
}

func TestManyWritersAndReaders(t *testing.T) {
	entry := Store{Dir: t.TempDir()}.Entry(launch.Spec{Command: "x"})
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			for range 10 {
				if err := entry.Save(named("a")); err == nil && runtime.GOOS != "windows" && first(entry.Load()) != "a" {
					t.Error("a reader met a file half written")
				}
			}
		})
	}
	group.Wait()
}

func TestKey(t *testing.T) {
	here, there := t.TempDir(), t.TempDir()
	for _, dir := range []string{here, there} {
		_ = os.WriteFile(filepath.Join(dir, "server.js"), nil, 0o600)
	}
	type spec = launch.Spec
	for name, test := range map[string]struct {
		a, b spec
		same bool
	}{
		"folder and inherited variables": {spec{Command: "npx", Args: []string{"-y", "x"}, Dir: here, Env: []string{"A=1"}}, spec{Command: "npx", Args: []string{"-y", "x"}, Dir: there}, true},
		"relative file":                  {spec{Command: "node", Args: []string{"server.js"}, Dir: here}, spec{Command: "node", Args: []string{"server.js"}, Dir: there}, false},
		"relative file in a flag":        {spec{Command: "x", Args: []string{"--root=."}, Dir: here}, spec{Command: "x", Args: []string{"--root=."}, Dir: there}, false},
		"relative command":               {spec{Command: "./x", Dir: here}, spec{Command: "./x", Dir: there}, false},
		"split of arguments":             {spec{Command: "x", Args: []string{"a", "b"}}, spec{Command: "x", Args: []string{"ab"}}, false},
		"variable":                       {spec{Command: "x", Vars: map[string]string{"A": "1"}}, spec{Command: "x", Vars: map[string]string{"A": "2"}}, false},
		"project":                        {spec{Command: "x", Project: here}, spec{Command: "x"}, false},
		"header":                         {spec{URL: "u", Headers: map[string]string{"A": "1"}}, spec{URL: "u", Headers: map[string]string{"A": "2"}}, false},
		"variables that carry headers":   {spec{URL: "u", Vars: map[string]string{"A": "1"}}, spec{URL: "u"}, true},
	} {
		if same := Key(test.a) == Key(test.b); same != test.same {
			t.Errorf("%s: same key is %t", name, same)
		}
	}
}

func TestGuess(t *testing.T) {
	store, project, elsewhere := Store{Dir: t.TempDir()}, t.TempDir(), t.TempDir()
	_ = os.Mkdir(filepath.Join(project, "sub"), 0o700)
	_ = store.Entry(launch.Spec{Command: "x", Vars: map[string]string{"SET": "a"}}).Save(named("personal"))
	_ = store.Entry(launch.Spec{Command: "x", Vars: map[string]string{"SET": "a"}, Project: project}).Save(named("shared"))
	_ = store.Guess(launch.Spec{Command: "x", Env: []string{"SET=b", "CLAUDE_CODE_SESSION_ID=1"}}).Save(named("own"))
	_ = store.Entry(launch.Spec{Command: "x", Vars: map[string]string{"SET": "d"}, Project: project}).Save(named("lent"))
	for _, test := range []struct{ dir, env, want string }{
		{filepath.Dir(project), "SET=a", "personal"},
		{filepath.Dir(project), "SET=d", "lent"},
		{elsewhere, "SET=d HOME=" + elsewhere, "lent"},
		{elsewhere, "SET=d", "nothing"},
		{elsewhere, "SET=a OTHER=1", "personal"},
		{filepath.Join(project, "sub"), "SET=a", "shared"},
		{elsewhere, "SET=b CLAUDE_CODE_SESSION_ID=2", "own"},
		{elsewhere, "SET=b MORE=1", "nothing"},
		{project, "SET=c", "nothing"},
	} {
		if got := first(store.Guess(launch.Spec{Command: "x", Dir: test.dir, Env: strings.Fields(test.env)}).Load()); got != test.want {
			t.Errorf("with %s got %s, want %s", test.env, got, test.want)
		}
	}
}

func TestVariants(t *testing.T) {
	entry := Store{Dir: t.TempDir()}.Entry(launch.Spec{Command: "x"})
	one, other := upstream.Client{Capabilities: `{"roots":{},"sampling":{}}`}, upstream.Client{Modern: true}
	check := func(when, want string) {
		t.Helper()
		base := entry.Load()
		if got := first(base) + " " + first(entry.For(one, base)) + " " + first(entry.For(other, base)); got != want {
			t.Errorf("%s: got %s, want %s", when, got, want)
		}
	}
	_ = entry.Save(named("audit"))
	_ = entry.Update(upstream.Client{Capabilities: `{"sampling":{},"roots":{}}`}, named("one"))
	_ = entry.Update(other, named("other"))
	check("two clients keep their own", "audit one other")
	fresh := named("fresh")
	fresh.Learned = fresh.Learned.Add(time.Second)
	_ = entry.Save(fresh)
	check("an audit retires both", "fresh fresh fresh")
	upgraded := named("upgraded")
	upgraded.ServerInfo, upgraded.Learned = `{"version":"2"}`, upgraded.Learned.Add(time.Minute)
	_ = entry.Update(one, upgraded)
	check("a new version is everyone's", "upgraded upgraded upgraded")
}

// BenchmarkCached loads a catalog of 160 KB.
func BenchmarkCached(b *testing.B) {
	c := &Catalog{}
	for at := range 80 {
		c.Tools = append(c.Tools, ParseTool(fmt.Sprintf(`{"name":"t%d","description":%q,"inputSchema":{"title":%q}}`, at, strings.Repeat("d", 400), strings.Repeat("s", 1600))))
	}
	store, spec := Store{Dir: b.TempDir()}, launch.Spec{Command: "npx", Args: []string{"-y", "x"}}
	_ = store.Entry(spec).Save(c)
	for b.Loop() {
		if store.Cached(spec) == nil {
			b.Fatal("not stored")
		}
	}
}
