package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"mcpbudget/internal/launch"
)

// A fixture is a Linux machine in a scratch folder that holds home/, project/ and system/.
type fixture struct {
	testing.TB
	top string
	Machine
}

// lay writes out a txtar archive. In it, and in what the methods return, @ stands for the scratch folder.
func lay(t testing.TB, archive string, environ ...string) *fixture {
	t.Helper()
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	f := &fixture{TB: t, top: top}
	f.Machine = Machine{OS: "linux", Home: f.path("home"), Dir: f.path("project"), SystemRoot: f.path("system")}
	for _, pair := range environ {
		f.Environ = append(f.Environ, f.full(pair))
	}
	f.write("project/.git/HEAD", "")
	for _, file := range txtar.Parse([]byte(archive)).Files {
		f.write(file.Name, f.full(string(file.Data)))
	}
	return f
}

func (f *fixture) path(name string) string { return filepath.Join(f.top, filepath.FromSlash(name)) }
func (f *fixture) full(text string) string {
	return strings.ReplaceAll(text, "@/", filepath.ToSlash(f.top)+"/")
}

func (f *fixture) short(text string) string {
	return filepath.ToSlash(strings.ReplaceAll(text, f.top, "@"))
}

func (f *fixture) write(name, content string) {
	f.Helper()
	if err := os.MkdirAll(filepath.Dir(f.path(name)), 0o700); err != nil {
		f.Fatal(err)
	}
	if err := os.WriteFile(f.path(name), []byte(content), 0o600); err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) load(options Options) *Workspace {
	f.Helper()
	options.Machine = f.Machine
	w, err := Load(options)
	if err != nil {
		f.Fatal(err)
	}
	return w
}

// server returns the first server of this name.
func (f *fixture) server(w *Workspace, name string) *Server {
	f.Helper()
	at := slices.IndexFunc(w.Servers, func(server *Server) bool { return server.Name == name })
	if at < 0 {
		f.Fatalf("no server %q", name)
	}
	return w.Servers[at]
}

// serve runs ForProxy on the words of a command line.
func (f *fixture) serve(line string, clientCommands ...[]string) (*Serving, error) {
	f.Helper()
	proxy, err := launch.Parse(strings.Fields("proxy " + f.full(line)))
	if err != nil {
		f.Fatal(err)
	}
	return ForProxy(f.Machine, proxy, clientCommands)
}

func (f *fixture) served(line string, clientCommands ...[]string) Served {
	f.Helper()
	serving, err := f.serve(line, clientCommands...)
	if err != nil {
		f.Fatal(err)
	}
	return serving.Servers[0]
}

// want compares lines with the expected text, whose indentation does not count.
func (f *fixture) want(got []string, expected string) {
	f.Helper()
	var lines, shortened []string
	for line := range strings.Lines(strings.TrimSpace(expected)) {
		lines = append(lines, strings.TrimSpace(line))
	}
	for _, line := range got {
		shortened = append(shortened, strings.TrimSpace(f.short(line)))
	}
	if diff := cmp.Diff(lines, shortened); diff != "" {
		f.Errorf("-want +got:\n%s", diff)
	}
}

// summary gives one line for each server, with what it runs or why it does not, and one for each problem.
func summary(w *Workspace) []string {
	var lines []string
	for _, s := range w.Servers {
		detail := strings.Join(append([]string{s.Launch.URL + s.Launch.Command}, s.Launch.Args...), " ")
		if s.State != Active {
			detail = []string{Off: "off: ", Shadowed: "shadowed: ", Broken: "broken: "}[s.State] + s.Reason
		}
		if s.Via != nil {
			detail += " via " + string(s.Via.Mode)
		}
		lines = append(lines, fmt.Sprintf("%s %s %s: %s", s.Client.ID, s.Scope, s.RuleName, detail))
	}
	for _, p := range w.Problems {
		fatal := map[bool]string{true: "fatal "}[p.Fatal]
		lines = append(lines, fmt.Sprintf("%s%s %s:%d: %s", fatal, p.Rule, p.File, p.Line, p.Message))
	}
	return lines
}

// verdicts gives one line for each rule that names one of tools, or the whole server.
func verdicts(rules []Rule, tools ...string) []string {
	var lines []string
	for _, rule := range rules {
		named := strings.Join(slices.DeleteFunc(slices.Clone(tools), func(tool string) bool { return !rule.Matches(tool) }), " ")
		if rule.Whole {
			named = "whole"
		}
		if named != "" {
			lines = append(lines, fmt.Sprintf("%s %s: %s", rule.Effect, rule.Text, named))
		}
	}
	return lines
}

// process describes the environment and the folder of a launch.
func process(spec launch.Spec) []string {
	return append([]string{"in " + spec.Dir}, slices.Sorted(slices.Values(spec.Env))...)
}
