package workspace

// A Client is a program that launches MCP servers. Each is defined in a file of its own.
type Client struct {
	// ID is the value of --client, and Title the name that people use.
	ID, Title string
	// Defers is true when the client can keep definitions out of the context until they are needed.
	Defers bool
	// AfterEdit says what the user must do for an edit of a personal or a project config to take effect.
	AfterEdit func(scope Scope) string

	// Show returns a tool as the client's model receives it.
	Show func(server Shower, tool Tool) Shown
	// Instructions returns what the model receives of a server's instructions, when definitions are loaded
	// and when they are deferred.
	Instructions func(server Shower, instructions string) (loaded, deferred string)
}

// Clients lists every client, in the order of reports.
func Clients() []*Client { panic("unimplemented") }

// A Shower is the entry under which a client shows tools.
type Shower struct {
	// Name is the entry's RuleName, and Title what the server calls itself.
	Name, Title string
	AlwaysLoad  *bool
}

// A Tool is a definition as a server lists it. Schema and Meta are JSON, or "" when absent.
type Tool struct {
	Name, Description, Schema, Meta string
}

// A Shown is a tool after the client's prefix, caps and checks.
type Shown struct {
	Name, Description, Schema string
	// Deferred is the text that stands for the tool while it is deferred. AlwaysLoaded is true if it never is.
	Deferred     string
	AlwaysLoaded bool
	// Truncated is true when the description was cut, and Dropped says why the model never gets the tool.
	Truncated bool
	Dropped   string
}
