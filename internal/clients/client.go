// Package clients holds all that is known about the programs that launch MCP servers: where each keeps its servers,
// rules and documents, how it launches an entry, and what it shows its model. No other package names a client.
//
// A client is the files that bear its name, and one row in list.go. The other files are shared by all clients.
package clients

import (
	"slices"
	"time"

	"mcpbudget/internal/host"
	"mcpbudget/internal/policy"
	"mcpbudget/internal/prompt"
)

// A Client is a program that launches MCP servers. A plain one sets the first group of fields; the rest are optional.
type Client struct {
	// ID is the value of --client, and Title the name that people use.
	ID, Title string
	// Format is that of the client's own files.
	Format *Format
	// sources lists where it finds servers, highest precedence first.
	sources func(e *Env) []Source
	// projectFiles and userFiles are how the paths of its files of servers end, with slashes.
	projectFiles, userFiles []string
	// AfterEdit says what the user must do for an edit of a personal or a project config to take effect.
	AfterEdit func(scope Scope) string
	// Show returns a tool as the client's model receives it.
	Show func(server Namespace, tool Tool) Shown
	// Instructions returns what the model receives of a server's instructions, when definitions are loaded
	// and when they are deferred.
	Instructions func(server Namespace, instructions string) (loaded, deferred string)

	// Defers is true when the client can keep definitions out of the context until they are needed.
	Defers bool
	// isDeferring tells from the name that a proxy's client gives, and from the proxy's environment,
	// that this client has launched it and is deferring definitions.
	isDeferring func(name string, machine host.Machine) bool
	// ToolLimit is how many tools it gives its model at once, and what becomes of more. A Count of 0 is no limit.
	ToolLimit ToolLimit
	// capabilities is the JSON object that it was seen to declare to servers.
	capabilities string
	// stopGrace is how long it waits for a server at each step of a stop, if that is longer than usual.
	stopGrace time.Duration
	// startupTimeout is how long it waits for a server whose entry does not say, if that is longer than we do.
	startupTimeout time.Duration

	// handshakeNames are globs for the name that it gives to servers.
	handshakeNames []string
	// Marker is a variable that it sets for its servers, and exports are any others.
	Marker  string
	exports []string
	// FolderVariable moves its personal folder, and may be withheld from its servers. ruleVariables are the other
	// variables that lead to its rules.
	FolderVariable string
	ruleVariables  []string
	// namedFolders returns the project's folders that it names in a server's environment.
	namedFolders func(machine host.Machine) []string
	// startsInHome is true when it starts personal servers in the home.
	startsInHome bool
	// settingsFolders are those by which a project without servers is recognised.
	settingsFolders []string
	// State describes the one file in which it keeps a user's servers for every project.
	State StateFile

	// Merge combines the entries that share a name, before they are interpreted.
	Merge func(servers []*Server)
	// switches applies its off switches, policies and approvals to one server.
	switches func(e *Env, server *Server)
	// Denial says why its policy forbids a server that it cannot see behind our proxy, or is "".
	Denial func(e *Env, server *Server) string
	// Review looks at all its servers once precedence is settled, and reports what is wrong in its other files.
	Review func(e *Env, servers []*Server)
	// Approves reports whether the user has approved a project's server of this name, whatever it runs.
	Approves func(e *Env, name string) bool
	// HowToApprove tells the user how to approve a project's server that has no entry of its own.
	HowToApprove string
	// Overrides is set when a source of the scope Local comes before the project's, so that `migrate --local` can work.
	Overrides *Overrides

	// rules reads its permission rules and hooks, and unread notices the sources of rules that rules does not read.
	rules, unread func(e *Env) []policy.Finder
	// KeepsNames is true when a proxy reads none of its rules, so that its servers get only the modes that keep tools' names.
	KeepsNames bool
	// callRules reads the best known of such a client's rules for `call`, which the client cannot apply them to.
	callRules func(e *Env) []policy.Finder
	// HasToolSwitches is true when it keeps switches and approvals for single tools where we do not read them.
	HasToolSwitches bool
	// runsServersOf holds the ids of the clients whose servers it runs too, under its own rules.
	runsServersOf []string
	// borrowedRules reads the rules that it takes from the files of the client whose id is borrowsRulesOf.
	borrowedRules  func(e *Env) []policy.Finder
	borrowsRulesOf string

	// documents lists where it finds agents, skills, commands and guides, and otherDocuments adds those outside
	// the project's folders and the home.
	documents      []*Place
	otherDocuments func(e *Env) []Location
	// promptSources says what it puts in every prompt, according to its documentation. A client whose requests have
	// been measured has loadPrompt in its place.
	promptSources prompt.Sources
	loadPrompt    func(e *Env, b *prompt.Builder)
	// namedSources, which may be nil, returns the further sources that its settings name.
	namedSources func(e *Env) prompt.Sources
	// GuideFor returns the guide whose usage table lists a server, or "". choose picks among files of the server's project.
	GuideFor func(e *Env, server *Server, choose func(names ...string) string) string
	// HasPersonalGuides is true when GuideFor never puts a personal server in a guide that teammates get.
	HasPersonalGuides bool
	// GuidePrefix returns what goes before a tool's name in a guide, where the model needs the full name.
	GuidePrefix func(server string) string
	// spellName stands in for SpellName's usual spelling.
	spellName func(name string) string
	// Agents is set when an agent can have servers of its own, so that servers can be isolated.
	Agents *Agents
	// Transcripts returns the folder in which it keeps its sessions, and HowToTurnOff is the advice for a server that they never call.
	Transcripts  func(e *Env) string
	HowToTurnOff string
}

// A ToolLimit is a client's limit on the tools of all its servers together.
type ToolLimit struct {
	Count  int
	Effect string
}

// A StateFile has a file name out of Names, and holds the settings of each project under ProjectsKey.
type StateFile struct {
	Names       []string
	ProjectsKey string
}

// Sources lists where the client finds servers, highest precedence first.
func (c *Client) Sources(e *Env) []Source {
	sources := c.sources(e)
	for at, source := range sources {
		sources[at] = source.completed(c)
	}
	return sources
}

// Rules returns the client's permission rules and hooks, but for those in documents.
func (c *Client) Rules(e *Env) []policy.Finder { return c.readRules(e, "rules", c.rules) }

// UnreadRules returns the rules that stand for the client's sources of rules that we do not read.
func (c *Client) UnreadRules(e *Env) []policy.Finder { return c.readRules(e, "unread rules", c.unread) }

// CallRules returns the rules that only `call` heeds.
func (c *Client) CallRules(e *Env) []policy.Finder { return c.readRules(e, "call rules", c.callRules) }

// BorrowedRules returns the rules that the client takes from another's files, unless that one is among counted.
func (c *Client) BorrowedRules(e *Env, counted []*Client) []policy.Finder {
	if slices.ContainsFunc(counted, func(other *Client) bool { return other.ID == c.borrowsRulesOf }) {
		return nil
	}
	return c.readRules(e, "borrowed rules", c.borrowedRules)
}

func (c *Client) readRules(e *Env, what string, read func(*Env) []policy.Finder) []policy.Finder {
	if read == nil {
		return nil
	}
	return remember(e, c.ID+" "+what, read)
}

// RunsServersOf reports whether the client runs the servers in owner's files.
func (c *Client) RunsServersOf(owner *Client) bool {
	return c == owner || slices.Contains(c.runsServersOf, owner.ID)
}

// SpellName returns a server's or a tool's name as the client writes it in mcp__SERVER__TOOL.
func (c *Client) SpellName(name string) string {
	if c.spellName != nil {
		return c.spellName(name)
	}
	return Spell(name)
}
