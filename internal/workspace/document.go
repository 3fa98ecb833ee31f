package workspace

// A Kind is a sort of Markdown file that a client reads.
type Kind string

// The kinds. A Guide is CLAUDE.md, AGENTS.md or a Cursor rule.
const (
	Agent   Kind = "agent"
	Skill   Kind = "skill"
	Command Kind = "command"
	Guide   Kind = "guide"
)

// A Document is an agent, a skill, a command or a guide. There is one for each real file.
type Document struct {
	Kind  Kind
	Name  string
	Scope Scope
	File  *File
	// Clients holds the ids of the clients that read it.
	Clients []string
}

// A Use is a document's need for one server.
type Use struct {
	Document *Document
	Line     int
	// Tools are the tools that the document names exactly, by the server's own names. They must stay listed.
	Tools []string
	// Declared is true when mcp: names the server.
	Declared bool
}

// UsesOf returns the agents, skills, commands and guides that use server, which offers these tools.
func (w *Workspace) UsesOf(server *Server, tools []string) []Use { return nil }
