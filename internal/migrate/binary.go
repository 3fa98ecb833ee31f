package migrate

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"mcpbudget/internal/edit"
	"mcpbudget/internal/entry"
	"mcpbudget/internal/launch"
	"mcpbudget/rewrite/plans"
)

const notInstalled = "`go run` makes a temporary binary, and PATH has no mcpbudget for the entries to name; " +
	"run the one that `go install ./cmd/mcpbudget` installs, or give --command PATH"

// A binary is the mcpbudget that entries are to run.
type binary struct {
	// given is --command.
	given string
	// path is absolute, or "" when there is no lasting binary.
	path   string
	onPath bool
}

// findBinary looks for mcpbudget in the options, and in the folders of searchPath, which is a value of PATH.
func findBinary(options plans.Options, searchPath string) (binary, error) {
	if given := options.Command; given != "" {
		if filepath.Base(given) == given || strings.Contains(given, "$") {
			return binary{given: given}, nil
		}
		given, err := filepath.Abs(given)
		return binary{given: given}, err
	}
	var found binary
	installed := programsOn(searchPath)
	if len(installed) > 0 && !builtByGoRun(installed[0]) {
		found = binary{path: installed[0], onPath: true}
	}
	if self := options.Executable; self != "" && !builtByGoRun(self) {
		found.path = linkOnPath(self, installed)
	}
	return found, nil
}

// linkOnPath prefers a link on PATH to its target, which a package manager renames at each upgrade.
func linkOnPath(executable string, installed []string) string {
	self, err := os.Stat(executable)
	if err != nil {
		return executable
	}
	for _, link := range installed {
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
func (a *attempt) commandFor(f *edit.File, current string) string {
	portable := strings.Contains(current, "$") || (f.Shared && !filepath.IsAbs(current))
	switch {
	case a.binary.given != "":
		if _, err := exec.LookPath(a.binary.given); err != nil && filepath.IsAbs(a.binary.given) {
			a.plan.Note("There is no program at " + a.binary.given + ": the migrated servers cannot start until there is.")
		}
		return a.binary.given
	case current != "" && (portable || a.binary.path == ""):
		return current
	case a.binary.path == "":
		a.plan.Refusal = notInstalled
		return launch.Program
	case f.Shared && a.binary.onPath:
		return launch.Program
	}
	return a.binary.path
}

// commandForEntry is commandFor for an entry that is wrapped in place. One that sets its own PATH may not find the bare name.
func (a *attempt) commandForEntry(c *candidate, edited entry.Entry, current *launch.Proxy) string {
	running := ""
	if current != nil {
		running = edited.Get("command").Text()
	}
	command := a.commandFor(c.in.Config, running)
	if path, own := c.lead.Source.Launch.Vars["PATH"]; own && command == launch.Program && a.binary.given == "" && len(programsOn(path)) == 0 {
		return cmp.Or(a.binary.path, command)
	}
	return command
}

// noteCommand says what the command written into a project's file asks of teammates.
func (a *attempt) noteCommand(f *edit.File, command string) {
	if f.Shared && filepath.IsAbs(command) {
		a.plan.Note("The project's files name " + command + ", which teammates may not have. With mcpbudget on PATH, migrate writes the bare name.")
	} else if f.Shared {
		a.plan.Note("The project's files run mcpbudget: teammates need it installed.")
	}
}
