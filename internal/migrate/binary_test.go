package migrate

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"mcpbudget/internal/userdir"
)

// program makes an executable file, and returns its path.
func (l *lab) program(name, content string) string {
	if runtime.GOOS == "windows" {
		name += ".exe"
	}
	l.check(errors.Join(os.MkdirAll(filepath.Dir(l.path(name)), 0o700), os.WriteFile(l.path(name), []byte(content), 0o700)))
	return l.path(name)
}

// commands returns what each entry runs, in the order of the servers.
func (l *lab) commands() (commands []string) {
	for _, server := range l.load().Servers {
		commands = append(commands, server.Entry.Command)
	}
	return commands
}

func TestEntriesRunNeitherNodeNorWhatNpxMayDelete(t *testing.T) {
	l := newLab(t, files{userCursor: config(heavy("a")), projectCursor: config(heavy("b"))})
	const cache = "home/.npm/_npx/1/node_modules/"
	t.Setenv("PATH", filepath.Dir(l.program(cache+".bin/mcpbudget", "a Node script")))
	options := Options{Executable: l.program(cache+"mcpbudget-any/bin/mcpbudget", "version 1")}
	kept := filepath.Join(userdir.State(), "bin", filepath.Base(options.Executable))
	l.plan(options)
	if _, err := os.Stat(kept); err == nil {
		t.Error("a dry run made the copy")
	}
	for _, version := range []string{"version 1", "version 2"} {
		l.program(cache+"mcpbudget-any/bin/mcpbudget", version)
		l.migrate(options)
		if copied, _ := os.ReadFile(kept); string(copied) != version || strings.Join(l.commands(), " ") != kept+" "+kept {
			t.Errorf("the entries run %q, which holds %q", l.commands(), copied)
		}
	}

	l.program("project/"+packageScript, "version 2")
	l.migrate(options)
	if got := strings.Join(l.commands(), " "); got != "./"+packageScript+" "+kept {
		t.Errorf("with a dev dependency, the entries run %s", got)
	}
}

func TestALauncherInTheRepositoryStaysRelative(t *testing.T) {
	original := files{userCursor: config(heavy("a")), projectCursor: config(heavy("b")), "project/.vscode/mcp.json": `{"servers": {"c": {"command": "run", "cwd": "src"}}}`}
	l := newLab(t, original)
	l.program("project/tools/budget", "")
	t.Chdir(l.path("project/tools"))
	plan := l.migrate(Options{Command: "./budget"})
	if got, want := strings.Join(l.commands(), " "), "./tools/budget "+l.path("project/tools/budget")+" ../tools/budget"; got != want {
		t.Errorf("the entries run %s, want %s", got, want)
	}
	l.expectIn(strings.Join(plan.Notes, " "), "started in the project's top folder")
}
