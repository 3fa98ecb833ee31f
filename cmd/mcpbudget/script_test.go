package main

import (
	"errors"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mcpbudget/internal/machinetest"
	"mcpbudget/internal/sampleserver"
)

var update = flag.Bool("update", false, "rewrite the expected files in testdata/script")

// programs are what a scenario can run. The test binary plays each of them.
var programs = map[string]func(){
	"mcpbudget": main,
	"sample":    sampleserver.Main,
	"listed":    listedMain,
	"browse":    browseMain,
	"mcpcall":   mcpcallMain,
}

func TestMain(m *testing.M) { testscript.Main(m, programs) }

// TestScripts runs each scenario in $WORK, with $WORK/home as its home. A scenario's project is $WORK/project.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 filepath.Join("..", "..", "testdata", "script"),
		UpdateScripts:       *update,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Setenv("HOME", home)
			env.Setenv("USERPROFILE", home)
			// The race detector otherwise sleeps for a second at every exit.
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return errors.Join(os.MkdirAll(home, 0o700), os.MkdirAll(filepath.Join(env.WorkDir, "project"), 0o700))
		},
		// testscript's own [symlink] believes Wine.
		Condition: func(name string) (bool, error) {
			if name != "links" {
				return false, errors.New("unknown condition")
			}
			return machinetest.HasLinks(t), nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "serve": serve},
	})
}

// exits is `exits STATUS COMMAND ARG...`: exec, for a command that must end with that status.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}
