package api

// A Context is what the set-up adds to a client's first request, under that client's defaults.
type Context struct {
	// Tokens is the sum of Items, less Replaced, and never below zero. The context budget holds this figure.
	Tokens int `json:"tokens"`
	// Replaced is what the client no longer sends of its own skills and agents, since the set-up has some of their names.
	Replaced int `json:"replaced,omitempty"`
	// Complete is false when a server or a file that belongs in it could not be measured or read.
	Complete bool `json:"complete"`
	// Estimate is true when the files are counted by the client's documentation, and not as its requests have them.
	Estimate bool `json:"estimate"`
	// DescriptionsDropped counts the skills and commands that lose their description because the listing is full.
	DescriptionsDropped int `json:"descriptions_dropped"`
	// Items are sorted heaviest first.
	Items []ContextItem `json:"items"`
}

// A ContextItem is one thing in a prompt.
type ContextItem struct {
	// Kind is server, guide, rule, memory, skill, command or agent.
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	File   string `json:"file"`
	Tokens int    `json:"tokens"`
	// Note says how it came to be loaded, or what the client did to it.
	Note string `json:"note,omitempty"`
}

// A FileChange is a difference in what one file adds to one client's prompt.
type FileChange struct {
	Client string `json:"client"`
	File   string `json:"file"`
	Kind   string `json:"kind"`
	Change Change `json:"change"`
	// Before and After are in tokens.
	Before int `json:"before"`
	After  int `json:"after"`
}
