package api

import "time"

// A Report is the result of an audit. Its JSON is the output of `audit --format json`, and holds no secret.
type Report struct {
	Version  int    `json:"version"`
	Encoding string `json:"encoding"`
	Window   int    `json:"window"`
	// Budget is the limit on each client's Loaded, in tokens.
	Budget int `json:"budget"`
	// ContextBudget is the limit on each client's Context, in tokens, and nil when there is none.
	ContextBudget *int      `json:"context_budget,omitempty"`
	Clients       []*Client `json:"clients"`
	Findings      []Finding `json:"findings"`
	// Usage is set by Options.Usage.
	Usage *Usage `json:"usage,omitempty"`
	// Searched lists where configs were looked for, when no server was found.
	Searched []string `json:"searched,omitempty"`

	// Root is the project's top folder.
	Root string `json:"-"`
	// Unreadable is true when a config could not be read. Findings then say which.
	Unreadable bool `json:"-"`
}

// Figures are what something puts in a client's main context, in tokens.
type Figures struct {
	// Loaded is the cost when the client defers nothing. Budgets hold this figure.
	Loaded int `json:"loaded"`
	// Deferred is the cost when the client defers definitions, and nil for a client that cannot.
	Deferred *int `json:"deferred"`
}

// Plus returns the sum of two figures.
func (f Figures) Plus(other Figures) Figures {
	f.Loaded += other.Loaded
	if other.Deferred != nil {
		sum := *other.Deferred
		if f.Deferred != nil {
			sum += *f.Deferred
		}
		f.Deferred = &sum
	}
	return f
}

// A Client is one client's servers and their total. Totals are never summed across clients.
type Client struct {
	Client string `json:"client"`
	Title  string `json:"-"`
	// DefersWhole is true when the proxy gives it whole definitions for as long as it defers them itself.
	DefersWhole bool `json:"-"`
	Figures
	// Lazy is the total that a default migration would leave.
	Lazy Figures `json:"lazy"`
	// Complete is false when a server or a file that belongs in the total could not be measured or read.
	Complete bool `json:"complete"`
	// Context is the whole of what its set-up adds to a prompt. It is nil under Options.ServersOnly.
	Context *Context `json:"context,omitempty"`
	// Servers are sorted heaviest first. Their figures add up to the client's.
	Servers []*Server `json:"servers"`
	// Agents are the agents, skills and commands that use a server.
	Agents []Agent `json:"agents,omitempty"`
}

// A Server is one entry as one client sees it.
type Server struct {
	Name   string `json:"name"`
	Scope  Scope  `json:"scope"`
	File   string `json:"file"`
	Line   int    `json:"line"`
	Status Status `json:"status"`
	// Reason says why Status is not Measured.
	Reason string `json:"reason"`
	// Doubt says why the cached catalog that the figures come from may be outdated.
	Doubt string `json:"doubt,omitempty"`
	Mode  Mode   `json:"mode"`
	// Fallback says why the proxy lists outlines although the mode hides tools.
	Fallback string `json:"fallback,omitempty"`
	// Tokens is the cost of the server's own definitions, whatever the client and the mode.
	Tokens int `json:"tokens"`
	Figures
	// Lazy is what the server would cost after a default migration. It equals Figures when that leaves it alone.
	Lazy        Figures `json:"lazy"`
	StartMS     int64   `json:"start_ms"`
	MemoryBytes uint64  `json:"memory_bytes"`
	// Calls is set by Options.Usage.
	Calls *int `json:"calls,omitempty"`
	// Tools are sorted heaviest first.
	Tools []Tool `json:"tools"`

	// Direct is what the server would cost if the client started it itself.
	Direct Figures `json:"-"`
	// Learned is when the server was measured.
	Learned time.Time `json:"-"`
	// Sessions counts the transcripts from which its use can be judged.
	Sessions int `json:"-"`
}

// A Tool is one of a server's own tools.
type Tool struct {
	Name   string `json:"name"`
	Tokens int    `json:"tokens"`
	// Listed is what the tool costs in this client when it is listed whole.
	// Loaded is what it costs as it is listed now, and Lazy after a default migration.
	Listed int `json:"-"`
	Loaded int `json:"-"`
	Lazy   int `json:"-"`
	// Pinned says why the proxy lists the tool whole or, under tool search, under its own name.
	Pinned string `json:"pinned,omitempty"`
	// Refused says why a hub does not serve the tool.
	Refused string `json:"refused,omitempty"`
	// Dropped says why the client never gives it to the model, and Truncated that the client cuts its description.
	Dropped   string `json:"dropped,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
	// Calls is set by Options.Usage.
	Calls *int `json:"calls,omitempty"`
	// Results is set by Options.Usage for a tool that gave any text.
	Results *ToolResults `json:"results,omitempty"`

	// Named is true when the main conversation is offered the tool under its own name, and Whole when with all its text.
	Named bool `json:"-"`
	Whole bool `json:"-"`
}

// An Agent is an agent, a skill or a command, with the servers that it uses.
type Agent struct {
	Name    string   `json:"name"`
	Kind    string   `json:"kind"`
	File    string   `json:"file"`
	Servers []string `json:"servers"`
	// Loaded is what those servers put in its context when it runs. Complete is false if one was not measured.
	Loaded   int  `json:"loaded"`
	Complete bool `json:"complete"`
}
