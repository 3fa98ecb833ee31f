package migrate

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"mcpbudget/internal/launch"
)

const notInstalled = "`go run` makes a temporary binary, and PATH has no mcpbudget for the entries to name; " +
	"run the one that `go install ./cmd/mcpbudget` installs, or give --command PATH"

// A binary chooses the command that entries run.
type binary struct {
	// given is --command.
	given string
	// path is absolute, or "" when there is no lasting binary.
	path   string
	onPath bool
}

func findBinary(options Options) (binary, error) {
	if given := options.Command; given != "" {
		if filepath.Base(given) == given || strings.Contains(given, "$") {
			return binary{given: given}, nil
		}
		given, err := filepath.Abs(given)
		return binary{given: given}, err
	}
	var found binary
	if path, err := exec.LookPath(launch.Program); err == nil && !builtByGoRun(path) {
		found = binary{path: path, onPath: true}
	}
	if self := options.Executable; self != "" && !builtByGoRun(self) {
		found.path = linkOnPath(self)
	}
	return found, nil
}

// linkOnPath prefers a link on PATH to its target, which a package manager renames at each upgrade.
func linkOnPath(executable string) string {
	self, err := os.Stat(executable)
	if err != nil {
		return executable
	}
	for _, link := range programsOn(os.Getenv("PATH")) {
		if info, err := os.Stat(link); err == nil && os.SameFile(self, info) {
			return link
		}
	}
	return executable
}

// programsOn lists each mcpbudget in the absolute folders of a PATH.
func programsOn(path string) []string {
	var found []string
	for _, dir := range filepath.SplitList(path) {
		if program, err := exec.LookPath(filepath.Join(dir, launch.Program)); err == nil && filepath.IsAbs(dir) {
			found = append(found, program)
		}
	}
	return found
}

// builtByGoRun recognises the go command's work folder (go-build*/b001/exe) and its cache (HASH-d).
func builtByGoRun(path string) bool {
	dir := filepath.Dir(path)
	if hash, cached := strings.CutSuffix(filepath.Base(dir), "-d"); cached {
		return len(hash) == 64 && strings.Trim(hash, "0123456789abcdef") == ""
	}
	return filepath.Base(dir) == "exe" && strings.HasPrefix(filepath.Base(filepath.Dir(filepath.Dir(dir))), "go-build")
}

// commandFor returns the command for an entry in f that now runs current, which is "" unless that is our proxy.
// A command that works on other machines, such as a bare name in a project or one with a variable, is kept.
func (d *draft) commandFor(f *file, current string) string {
	portable := strings.Contains(current, "$") || f.shared && !filepath.IsAbs(current)
	switch {
	case d.binary.given != "":
		if _, err := exec.LookPath(d.binary.given); err != nil && filepath.IsAbs(d.binary.given) {
			d.plan.note("There is no program at " + d.binary.given + ": the migrated servers cannot start until there is.")
		}
		return d.binary.given
	case current != "" && (portable || d.binary.path == ""):
		return current
	case d.binary.path == "":
		d.plan.Refusal = notInstalled
		return launch.Program
	case f.shared && d.binary.onPath:
		return launch.Program
	}
	return d.binary.path
}
