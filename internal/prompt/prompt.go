// Package prompt assembles the text that a set-up adds to a client's first request, apart from its servers:
// guides with their imports, rules, memory, and the listings of skills, commands and agents.
//
// It knows no client and counts no token. A client describes what it loads either as [Sources], or by calling
// a [Builder] where its ways are known exactly.
package prompt

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/paths"
)

// A Kind is a sort of thing that a prompt carries.
type Kind string

// The kinds. Of a skill, a command or an agent, a prompt carries only the line that lists it.
const (
	Server  Kind = "server"
	Guide   Kind = "guide"
	Rule    Kind = "rule"
	Memory  Kind = "memory"
	Skill   Kind = "skill"
	Command Kind = "command"
	Agent   Kind = "agent"
)

// Listed reports whether a prompt carries a line about a file of this kind, and not its text.
func (k Kind) Listed() bool { return k == Skill || k == Command || k == Agent }

// A Prompt is what one client loads, in the order of loading.
type Prompt struct {
	Parts     []Part
	Flaws     []Flaw
	Overflows []Overflow
	// Estimate is true when it follows the client's documentation, and was not compared with a real request.
	Estimate bool
}

// Incomplete reports whether something that belongs in the prompt could not be counted.
func (p *Prompt) Incomplete() bool {
	return slices.ContainsFunc(p.Flaws, func(flaw Flaw) bool { return flaw.Kind == Uncounted })
}

// A Part is what one file adds.
type Part struct {
	Kind Kind
	// Name is the path of a guide, a rule or a memory from the project's top, and otherwise the listed name.
	Name, File string
	// Text is what the client sends, with the label that it puts on it.
	Text string
	// Extra is in tokens. It is the client's own wording that comes with this part.
	Extra int
	// Note says how the part came to be loaded or what the client did to it, or is "".
	Note string

	// Body is the loaded text of a guide, a rule or a memory. Its lines have the numbers that they have in the file.
	Body string
	// Entry is set for a skill, a command or an agent, and Shown is as much of its description as is sent.
	Entry *Entry
	Shown string
	// TooLong is true when the description is over the limit for one entry.
	TooLong bool
}

// IsProse tells a Markdown file from an imported file of another type, whose lines may hold credentials and are never quoted.
func (p Part) IsProse() bool { return strings.HasPrefix(strings.ToLower(filepath.Ext(p.File)), ".md") }

// A FlawKind is a way in which a file fails to load as its author meant.
type FlawKind int

// The kinds of flaw.
const (
	BrokenImport FlawKind = iota
	// NotLoaded is for a guide of which some or all is left out.
	NotLoaded
	// Uncounted is for what the client may well load, and we cannot count.
	Uncounted
)

// A Flaw is a fault in a file. Problem and Fix are clauses, and may quote the file.
type Flaw struct {
	Kind         FlawKind
	File         string
	Line         int
	Problem, Fix string
}

// A Site is where a client is launched.
type Site struct {
	Files Files
	// Root is the project's top folder. Folders are the launch folder and its parents up to Root, nearest first.
	Root    string
	Folders []string
	Home    string
	// Portable makes the result the same in every checkout: nothing outside Root is read, and the paths that a
	// client would write into the prompt start with a stand-in for Root.
	Portable bool
}

// portableRoot is about as long as the path of a usual checkout.
const portableRoot = "/home/user/src/project"

// A Builder collects one client's Prompt.
type Builder struct {
	Site
	Prompt

	realRoot string
	// texts holds what was read, by path.
	texts map[string]string
	// loaded holds the real paths of the guides so far. The counts are of those that were imported.
	loaded                 map[string]bool
	imports, importedBytes int
}

// NewBuilder returns a Builder with an empty Prompt.
func NewBuilder(site Site) *Builder {
	return &Builder{Site: site, realRoot: site.Files.RealPath(site.Root), texts: map[string]string{}, loaded: map[string]bool{}}
}

// Sent returns a path as the client would write it into the prompt.
func (b *Builder) Sent(path string) string {
	if b.Portable {
		return portableRoot + "/" + b.nameOf(path)
	}
	return path
}

// Introduce charges the first part from this index on with the client's heading for those parts, if there are any.
func (b *Builder) Introduce(from, tokens int) {
	if from < len(b.Parts) {
		b.Parts[from].Extra += tokens
	}
}

// nameOf returns a path from the project's top or from the home, with slashes.
func (b *Builder) nameOf(path string) string {
	for _, root := range []string{b.Root, b.realRoot} {
		if relative, ok := paths.Below(root, path); ok {
			return filepath.ToSlash(relative)
		}
	}
	if relative, ok := paths.Below(b.Home, path); ok {
		return "~/" + filepath.ToSlash(relative)
	}
	return path
}

func (b *Builder) report(flaw Flaw) {
	hasRoom := len(b.Flaws) < maxFlaws || (flaw.Kind == Uncounted && !b.Incomplete())
	if hasRoom && !slices.Contains(b.Flaws, flaw) {
		b.Flaws = append(b.Flaws, flaw)
	}
}
