package migrate

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"mcpbudget/internal/edit"
	"mcpbudget/internal/entry"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/workspace"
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
	// copyOf is set when path is a copy of that program, which applying the plan makes.
	copyOf string
	// inProject is the absolute path of a launcher in the project, which the project's files name by a relative one.
	inProject string
}

// findBinary looks for mcpbudget in the options, and on PATH.
func findBinary(options plans.Options, ws *workspace.Workspace) (binary, error) {
	machine := ws.Options.Machine
	if given := options.Command; given != "" {
		if filepath.Base(given) == given || strings.Contains(given, "$") {
			return binary{given: given}, nil
		}
		absolute, err := filepath.Abs(given)
		found := binary{given: absolute}
		if !filepath.IsAbs(given) && paths.Within(ws.Root, absolute) {
			found.inProject = absolute
		}
		return found, err
	}
	if options.Executable != "" && fromNPM(options.Executable) {
		return packagedBinary(options.Executable, ws.Root, machine.State), nil
	}
	var found binary
	installed := programsOn(machine.Getenv("PATH"))
	if len(installed) > 0 && !builtByGoRun(installed[0]) && !fromNPM(installed[0]) {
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
	case f.Shared && a.binary.inProject != "" && (a.binary.given != "" || !portable || current == ""):
		return relativeCommand(a.workspace.Root, a.binary.inProject)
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

// relativeCommand has slashes and a leading dot on every system, so that no client looks for it on PATH.
func relativeCommand(dir, program string) string {
	relative, err := filepath.Rel(dir, program)
	if err != nil {
		return program
	}
	return "./" + filepath.ToSlash(relative)
}

// commandForEntry is commandFor for an entry that is wrapped in place. One that sets its own PATH may not find the bare name.
func (a *attempt) commandForEntry(c *candidate, edited entry.Entry, current *launch.Proxy) string {
	running := ""
	if current != nil {
		running, _ = entry.CommandIn(edited.Node)
	}
	command, source := a.commandFor(c.in.Config, running), c.lead.Source
	if launcher := a.binary.inProject; launcher != "" && command == relativeCommand(a.workspace.Root, launcher) && source.Own.Cwd != "" {
		return strings.Replace(relativeCommand(source.Launch.Dir, launcher), "./../", "../", 1)
	}
	if path, own := source.Launch.Vars["PATH"]; own && command == launch.Program && a.binary.given == "" && len(programsOn(path)) == 0 {
		return cmp.Or(a.binary.path, command)
	}
	return command
}

// isLostThroughCwd reports whether command is relative, in an entry that two clients would start in different folders.
func isLostThroughCwd(command string, edited entry.Entry) bool {
	return strings.HasPrefix(command, ".") && edited.Format.Owner().Format.BorrowersReadCwd && filepath.Clean(edited.Get("cwd").Text()) != "."
}

// noteCommand says what the command written into a project's file asks of teammates.
func (a *attempt) noteCommand(f *edit.File, command string) {
	a.plan.writesBareName = a.plan.writesBareName || command == launch.Program
	if strings.HasPrefix(command, ".") {
		a.plan.Note("The project's files run " + command + ", which a client finds only when it is started in the project's top folder.")
	}
	if f.Shared && filepath.IsAbs(command) {
		a.plan.Note("The project's files name " + command + ", which teammates may not have. Install the binary on PATH, or its npm package in the project, and migrate writes a command that works for all.")
	}
	a.plan.gainProxy = append(a.plan.gainProxy, f)
}

// CheckLoginShell adds a note if the plan writes the bare name, and an editor would not find it.
func (p *Plan) CheckLoginShell(ctx context.Context) {
	if p.writesBareName && loginShellLacksUs(ctx, p.machine) {
		p.Note("Your login shell does not find mcpbudget, so an editor that is started from the desktop will not find it either. " +
			"Add its folder to PATH in your shell's profile, or give --command.")
	}
}
