// Package documents reads the clients' agents, skills, commands and guides, and finds the servers and tools that they use.
package documents

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/plain"
)

// A Document is an agent, a skill, a command or a guide. There is one for each real file.
type Document struct {
	Kind  clients.Kind
	Name  string
	Scope clients.Scope
	File  *disk.File
	// Clients holds the ids of the clients that read it.
	Clients []string
	// Base is the folder that it serves: the one that holds the client's folder, or the guide.
	Base string
	// Foreign is true when it only counts for what it uses, and is neither edited nor checked: it belongs to
	// a plugin, to an administrator, to another folder, or to a client that rejects unknown keys.
	Foreign bool

	Front *frontmatter.Doc
	// Flaw says why the frontmatter cannot be edited safely, or is nil.
	Flaw *frontmatter.Flaw
	// Declared holds the names in mcp:.
	Declared []Declaration
	// Items holds the inline mcpServers: items that migrate compiled.
	Items []Item

	// nested is true when a client reads it only once it works in another folder of the project.
	nested bool
	// limited is true when there is a tools: field. granted holds its names, and withheld those of disallowedTools.
	limited           bool
	granted, withheld []string
	// listed holds all the items of mcpServers:.
	listed []frontmatter.Value
}

func newDocument(kind clients.Kind, file *disk.File) *Document {
	d := &Document{Kind: kind, File: file, Front: frontmatter.Parse(string(file.Source))}
	d.Name = strings.TrimSuffix(filepath.Base(file.Path), ".md")
	switch kind {
	case clients.Guide:
		d.Name = filepath.Base(file.Path)
		return d
	case clients.Skill:
		d.Name = filepath.Base(filepath.Dir(file.Path))
	}
	if name := d.Front.Get("name"); name.Kind == frontmatter.Scalar && kind != clients.Command {
		d.Name = name.Text
	}
	d.Declared, d.Flaw = Declarations(d.Front)
	if d.Front.Flaw != nil {
		d.Flaw = d.Front.Flaw
	} else if !d.Front.Present() {
		d.Flaw = &frontmatter.Flaw{Line: 1, Problem: "it has no frontmatter", Fix: "start it with name: and description: between two lines of ---"}
	}
	tools := d.Front.Get("tools")
	d.limited, d.granted, d.listed = tools.Kind != frontmatter.Absent, toolNames(tools), listedServers(d.Front)
	d.withheld = append(toolNames(d.Front.Get("disallowedTools")), toolNames(d.Front.Get("disallowed-tools"))...)
	if kind == clients.Agent {
		d.Items = compiledAmong(d.listed)
	}
	return d
}

// ReadBy reports whether the client with this id reads d.
func (d *Document) ReadBy(client string) bool { return slices.Contains(d.Clients, client) }

// ReadByAgentClient reports whether the client that can give an agent servers of its own reads d.
func (d *Document) ReadByAgentClient() bool { return d.ReadBy(clients.WithAgents().ID) }

// Forks reports whether d is a skill or a command that runs in an agent of its own.
func (d *Document) Forks() bool {
	return (d.Kind == clients.Skill || d.Kind == clients.Command) && d.Front.Get("context").Text == "fork"
}

// Title names d in a message.
func (d *Document) Title() string {
	if d.Kind == clients.Guide {
		return d.Name
	}
	return "the " + string(d.Kind) + " " + plain.Shorten(d.Name, 80)
}

// Runner returns the agent in which d runs, or nil if d does not fork or no file defines the agent that it names.
// The nearest project's agent wins over the user's.
func (s *Set) Runner(d *Document) *Document {
	if !d.Forks() {
		return nil
	}
	return s.index().agents[d.Front.Get("agent").Text]
}

// A Declaration is one name in mcp:.
type Declaration struct {
	Name     string
	Optional bool
	Line     int
}

// The key of the field, and the two groups in it that have a meaning.
const (
	DeclarationKey = "mcp"
	RequiredGroup  = "required"
	OptionalGroup  = "optional"
)

// Declares reports whether mcp: names server.
func (d *Document) Declares(server *clients.Server) bool {
	return slices.ContainsFunc(d.Declared, func(declared Declaration) bool { return slices.Contains(DeclarableNames(server), declared.Name) })
}

// Declarations reads mcp: as a list, as required and optional lists, or as lists in groups of any name.
func Declarations(front *frontmatter.Doc) ([]Declaration, *frontmatter.Flaw) {
	var declared []Declaration
	field := front.Get(DeclarationKey)
	if !collectDeclarations(field, 0, false, &declared) {
		return nil, &frontmatter.Flaw{
			Line:    field.Line,
			Problem: "mcp: is not a list of server names",
			Fix:     "write mcp: [a, b] or mcp: {required: [a], optional: [b]}, with quotes round a name that starts with punctuation",
		}
	}
	return declared, nil
}

func collectDeclarations(value frontmatter.Value, depth int, optional bool, into *[]Declaration) (ok bool) {
	add := func(name string, line int) {
		name = strings.TrimSpace(name)
		if name != "" {
			*into = append(*into, Declaration{name, optional, line})
		}
	}
	switch value.Kind {
	case frontmatter.Raw:
		return false
	case frontmatter.Scalar:
		for name := range strings.SplitSeq(value.Text, ",") {
			add(name, value.Line)
		}
		return value.Text != "true" && value.Text != "false"
	case frontmatter.List:
		for _, item := range value.Items {
			if item.Kind != frontmatter.Scalar && item.Kind != frontmatter.Empty {
				return false
			}
			add(item.Text, item.Line)
		}
	case frontmatter.Map:
		for _, group := range value.Items {
			// Other keys below a group are some other program's server definitions.
			known := depth == 0 || group.Key == RequiredGroup || group.Key == OptionalGroup
			if !known || !collectDeclarations(group, depth+1, optional || group.Key == OptionalGroup, into) {
				return false
			}
		}
	}
	return true
}
