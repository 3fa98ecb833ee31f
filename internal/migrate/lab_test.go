package migrate

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/locate"
	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/sampleserver"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/userdir"
	"mcpbudget/internal/workspace"
	"mcpbudget/rewrite/plans"
)

// sharedCache keeps token counts from one test to the next, so that few of them load the tokenizer.
var sharedCache string

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	_ = flag.Set("rapid.checks", "25")
	sampleserver.RunTests(func() int {
		sharedCache = filepath.Join(userdir.Home(), "cache")
		return m.Run()
	})
}

type files = map[string]string

type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// A lab is a home and a project in which every server is in the cache, and none exists.
// A server whose command is "light" has one small tool, and any other has eight large ones.
type lab struct {
	failer
	t    *testing.T
	root string
	// selection holds the flags that choose servers.
	selection selection.Options
}

func newLab(t *testing.T, content files) *lab {
	l := &lab{failer: t, t: t, root: paths.Real(t.TempDir())}
	t.Setenv("HOME", l.path("home"))
	t.Setenv("USERPROFILE", l.path("home"))
	l.check(os.MkdirAll(l.path("home"), 0o700))
	l.check(os.MkdirAll(l.path("project"), 0o700))
	l.borrowCache()
	l.selection = selection.Options{Dir: l.path("project"), NoStart: true, Cached: true}
	l.write(content)
	return l
}

// borrowCache moves the shared cache into the lab until the test ends. A lab that does not get it fills its own.
func (l *lab) borrowCache() {
	cache := userdir.Cache()
	l.check(os.MkdirAll(filepath.Dir(cache), 0o700))
	_ = os.Rename(sharedCache, cache)
	l.t.Cleanup(func() { _ = os.Rename(cache, sharedCache) })
}

func (l *lab) check(err error) {
	l.Helper()
	if err != nil {
		l.Fatalf("%v", err)
	}
}

func (l *lab) path(name string) string { return filepath.Join(l.root, name) }

func (l *lab) write(content files) {
	for name, text := range content {
		l.check(os.MkdirAll(filepath.Dir(l.path(name)), 0o700))
		l.check(os.WriteFile(l.path(name), []byte(machinetest.Expand(text, l.root, "@ROOT@")), 0o644))
	}
}

func (l *lab) read(name string) string {
	content, err := os.ReadFile(l.path(name))
	l.check(err)
	return l.short(string(content))
}

// short writes the lab's paths in text as a fixture does: from @ROOT@, and with slashes.
func (l *lab) short(text string) string { return machinetest.Abbreviate(text, l.root, "@ROOT@") }

// edit replaces text in a file, as its user would.
func (l *lab) edit(name, old, replacement string) {
	l.Helper()
	if !strings.Contains(l.read(name), old) {
		l.Fatalf("%s lacks %q:\n%s", name, old, l.read(name))
	}
	l.write(files{name: strings.Replace(l.read(name), old, replacement, 1)})
}

// snapshot returns every file but our own state and git's.
func (l *lab) snapshot() files {
	content := files{}
	l.check(fs.WalkDir(os.DirFS(l.root), ".", func(name string, entry fs.DirEntry, err error) error {
		if slices.Contains([]string{userdir.State(), userdir.Cache(), l.path("project/.git")}, l.path(name)) {
			return fs.SkipDir
		}
		if err == nil && entry.Type().IsRegular() {
			content[name] = l.read(name)
		}
		return err
	}))
	return content
}

// reset makes content the only files, with no backups.
func (l *lab) reset(content files) {
	for name := range l.snapshot() {
		l.check(os.Remove(l.path(name)))
	}
	l.loseBackups()
	l.write(content)
}

func (l *lab) loseBackups() { l.check(os.RemoveAll(userdir.State())) }

func (l *lab) expect(want files) {
	l.Helper()
	if diff := cmp.Diff(want, l.snapshot()); diff != "" {
		l.Fatalf("files differ (-want +got):\n%s", diff)
	}
}

func (l *lab) expectIn(text string, parts ...string) {
	l.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			l.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func (l *lab) load() *workspace.Workspace {
	ws, err := selection.Options{Dir: l.selection.Dir}.Load(nil)
	l.check(err)
	return ws
}

func (l *lab) plan(options Options) *Plan {
	l.Helper()
	store := catalog.Store{Dir: userdir.Cache()}
	for _, server := range l.load().Servers {
		if server.State == clients.Active && server.Launch.Command != "missing" && store.Cached(server.Launch) == nil {
			l.check(store.Entry(server.Launch).Save(catalogFor(server.Launch)))
		}
	}
	report, err := audit.Audit(l.t.Context(), l.selection)
	l.check(err)
	if options.Command == "" && options.Executable == "" {
		options.Command = launch.Program
	}
	plan, err := Migrate(report, options)
	l.check(err)
	return plan
}

func catalogFor(spec launch.Spec) *catalog.Catalog {
	names, words := []string{"read", "write", "erase", "list", "find", "copy", "move", "count"}, 400
	if spec.Command == "light" {
		names, words = names[:1], 1
	}
	if spec.Command == "searching" {
		names[0] = launch.SearchTools
	}
	offered := &catalog.Catalog{ServerInfo: `{"name":"sample"}`, Capabilities: `{"tools":{}}`}
	for _, name := range names {
		raw := fmt.Sprintf(`{"name":%q,"description":%q,"inputSchema":{"type":"object"}}`, name, strings.Repeat("word ", words))
		offered.Tools = append(offered.Tools, catalog.ParseTool(raw))
	}
	return offered
}

func (l *lab) planRevert() *Plan {
	plan, err := Revert(l.selection)
	l.check(err)
	return plan
}

// migrate applies a migration, and checks that it changes no launch and that a second one changes nothing.
func (l *lab) migrate(options Options) *Plan {
	l.Helper()
	launches, plan := l.launches(), l.plan(options)
	l.check(plan.Apply(l.t.Context()))
	l.expectLaunches(launches)
	for _, change := range l.plan(options).Changes {
		l.Fatalf("a second migration changes:\n%s", change.Diff)
	}
	return plan
}

func (l *lab) revert() {
	l.Helper()
	l.check(l.planRevert().Apply(l.t.Context()))
}

// revertsTo checks a revert with the backups, and then from the same state without them.
func (l *lab) revertsTo(want files) {
	l.Helper()
	migrated := l.snapshot()
	l.revert()
	l.expect(want)
	l.reset(migrated)
	l.revert()
	l.expect(want)
}

// launches describes each server that a client can reach. It fails if a file does not parse.
func (l *lab) launches() []string {
	ws, reached := l.load(), map[string]bool{}
	for _, problem := range ws.Problems {
		if problem.Fatal {
			l.Fatalf("%s: %s", problem.File, problem.Message)
		}
	}
	for _, server := range ws.Servers {
		if spec := server.Launch; server.State == clients.Active && (server.Via == nil || !server.Via.Stale) {
			reached[fmt.Sprint(server.Client.ID, server.Name, spec.Command, spec.Args, spec.Vars, spec.URL, spec.Headers)] = true
		}
	}
	return slices.Sorted(maps.Keys(reached))
}

func (l *lab) expectLaunches(want []string) {
	l.Helper()
	if diff := cmp.Diff(want, l.launches()); diff != "" {
		l.Fatalf("launches differ (-want +got):\n%s", diff)
	}
}

// serve returns what the first hub of this name serves when it is started in the selected folder.
func (l *lab) serve(name string) []locate.Served {
	ws := l.load()
	entry := ws.Hubs[slices.IndexFunc(ws.Hubs, func(hub *clients.Server) bool { return hub.Name == name })]
	serving, err := locate.ForProxy(ws.Options.Machine, *entry.Proxy, nil)
	l.check(err)
	return serving.Servers
}

// served lists the command lines of the servers of the hub that has the usual name.
func (l *lab) served() string {
	var lines []string
	for _, server := range l.serve(launch.Program) {
		lines = append(lines, server.Launch.Command+" "+strings.Join(server.Launch.Args, " "))
	}
	return strings.Join(lines, "; ")
}

// outcome returns what a plan does with the first server of this name: "ACTION MODE: REASON".
func outcome(plan *Plan, name string) string {
	for _, client := range plan.Clients {
		for _, server := range client.Servers {
			if server.Name == name {
				return fmt.Sprintf("%s %s: %s", server.Action, server.Mode, server.Reason)
			}
		}
	}
	return ""
}

const (
	userCursor    = "home/.cursor/mcp.json"
	projectCursor = "project/.cursor/mcp.json"
	claudeState   = "home/.claude.json"
)

// These files are in another folder on each system.
var (
	userDesktop  = "home/" + machinetest.AppData() + "/Claude/claude_desktop_config.json"
	userSettings = "home/" + machinetest.AppData() + "/mcpbudget/config.json"
)

// config writes a server map with one entry to a line.
func config(entries ...string) string {
	return "{\n  \"mcpServers\": {\n    " + strings.Join(entries, ",\n    ") + "\n  }\n}\n"
}

func heavy(name string) string {
	return fmt.Sprintf(`%q: {"command": "run", "args": [%q]}`, name, name)
}

type Options = plans.Options

var hub = Options{Hub: true}

func backupRoot() string { return filepath.Join(userdir.State(), "backups") }

// newestBackup returns the path of a file's newest backup, without an extension.
func (l *lab) newestBackup(name string) string {
	l.Helper()
	records, _ := filepath.Glob(filepath.Join(backupRoot(), "*", "*.json"))
	for _, record := range slices.Backward(records) {
		if l.readBackup(record).Path == l.path(name) {
			return strings.TrimSuffix(record, ".json")
		}
	}
	l.Fatalf("%s has no backup", name)
	return ""
}

func (l *lab) readBackup(path string) (saved edit.Backup) {
	record, err := os.ReadFile(path)
	l.check(errors.Join(err, json.Unmarshal(record, &saved)))
	return saved
}

// forgeBackup gives a file's newest backup other content, with the right digest, and this version.
func (l *lab) forgeBackup(name, content string, version int) {
	stem := l.newestBackup(name)
	saved := l.readBackup(stem + ".json")
	saved.Version, saved.Before = version, fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	record, err := json.Marshal(saved)
	l.check(errors.Join(err, os.WriteFile(stem+".json", record, 0o600), os.WriteFile(stem+".bak", []byte(content), 0o600)))
}
