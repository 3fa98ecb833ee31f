package proctree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"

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
	return program{path: path, args: append([]string{spec.Command}, spec.Args...), env: environment(spec), dir: spec.Dir}, nil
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

// environment returns spec's variables, each once. As in os/exec, nil stands for our own.
func environment(spec launch.Spec) []string {
	return (&exec.Cmd{Env: spec.Env}).Environ()
}

// LookPath differs from exec.LookPath in using the server's PATH and folder, not ours.
func LookPath(spec launch.Spec) (string, error) {
	folders := []string{""}
	if filepath.Base(spec.Command) == spec.Command {
		folders = searchPath(spec.Getenv("PATH"))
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
