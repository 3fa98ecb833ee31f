package proctree

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcpbudget/internal/launch"
)

// A program is a command that has been found.
type program struct {
	path string
	args []string // starting with the name that the program sees as its own
	env  []string
	dir  string
	// shellLine, if set, stands for path and args: it is a line for the system's shell.
	shellLine string
}

func resolve(spec launch.Spec) (program, error) {
	if err := checkFolder(spec.Dir); err != nil {
		return program{}, err
	}
	path, err := LookPath(spec)
	if err != nil {
		return program{}, err
	}
	return program{path: path, args: append([]string{spec.Command}, spec.Args...), env: environment(runtime.GOOS, spec), dir: spec.Dir}, nil
}

func checkFolder(dir string) error {
	if dir == "" {
		return nil
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return fmt.Errorf("working folder not found: %s", dir)
	}
	return nil
}

// noFolderSearch is the variable that keeps Windows programs, cmd.exe among them, from looking for a command
// in the working folder.
const noFolderSearch = "NoDefaultCurrentDirectoryInExePath"

// environment returns spec's variables, each once. As in os/exec, nil stands for our own.
func environment(system string, spec launch.Spec) []string {
	env := (&exec.Cmd{Env: spec.Env}).Environ()
	if _, set := launch.LookupEnv(system, env, noFolderSearch); system == "windows" && !spec.OwnsDir && !set {
		// A launcher such as npx.cmd goes on to look up node by itself.
		env = append(env, noFolderSearch+"=1")
	}
	return env
}

// searchPath returns the folders that may hold a command with a bare name. "" is the working folder.
//
// Windows looks there first. For a personal server that is whichever project is open, and a node.cmd in a
// fresh clone must not run in place of its node.
func searchPath(system string, spec launch.Spec) []string {
	env := environment(system, spec)
	path, _ := launch.LookupEnv(system, env, "PATH")
	if system != "windows" {
		return filepath.SplitList(cmp.Or(path, "/usr/bin:/bin")) // as execvp does
	}
	// An empty item, as after a closing semicolon, names no folder on Windows.
	folders := slices.DeleteFunc(filepath.SplitList(path), func(folder string) bool { return strings.TrimSpace(folder) == "" })
	if _, barred := launch.LookupEnv(system, env, noFolderSearch); barred {
		return folders
	}
	return append([]string{""}, folders...)
}

// LookPath differs from exec.LookPath in using the server's PATH and folder, not ours.
func LookPath(spec launch.Spec) (string, error) {
	folders := []string{""}
	if filepath.Base(spec.Command) == spec.Command {
		folders = searchPath(runtime.GOOS, spec)
	}
	unusable := ""
	for _, folder := range folders {
		candidate := filepath.Join(folder, spec.Command)
		if !filepath.IsAbs(candidate) {
			candidate, _ = filepath.Abs(filepath.Join(spec.Dir, candidate))
		}
		path, err := exec.LookPath(candidate)
		if err == nil {
			return path, nil
		}
		if unusable == "" && errors.Is(err, fs.ErrPermission) {
			if _, err := os.Stat(candidate); err == nil {
				unusable = candidate
			}
		}
	}
	if unusable != "" {
		return "", fmt.Errorf("command is not executable: %s", unusable)
	}
	return "", fmt.Errorf("command not found: %s", spec.Command)
}
