// Package search ranks tools for a query and writes the answer that a model reads. It is pure.
package search

// A Tool is one searchable definition.
type Tool struct {
	// Server is the name of its server, and Name its own name there.
	Server, Name string
	// Call is the name that use_tool takes.
	Call               string
	Title, Description string
	// Schema is the JSON of its input schema.
	Schema string
	// ReadOnly is true when read_tool reaches it.
	ReadOnly bool
	// Listed is true for a pinned tool, which is called by its own name and not through use_tool.
	Listed bool
}

// An Index is never changed once made, and may be used concurrently.
type Index struct{}

// New indexes tools.
func New(tools []Tool) *Index { panic("unimplemented") }

// A Query holds the arguments of search_tools. Zero fields take their defaults.
type Query struct {
	Text       string
	Server     string
	MaxResults int
}

// An Answer is the result of search_tools.
type Answer struct {
	Text string
	// Hits are the tools that Text shows, best first.
	Hits []*Tool
}

// Search answers a query: keywords, a server's name, or select:a,b.
func (x *Index) Search(query Query) Answer { panic("unimplemented") }

// Nearest returns up to limit Call names that an unknown name may have meant.
func (x *Index) Nearest(name string, limit int) []string { panic("unimplemented") }

// Signature returns the compact form of a tool, as Search shows it.
func Signature(tool Tool) string { panic("unimplemented") }
