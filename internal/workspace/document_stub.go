package workspace

// loadDocuments fills Agents and Guides. Load calls it once the servers are read.
// It reads with ReadFile and ReadDir, from w.folders, w.claudeDir() and w.inHome.
func (w *Workspace) loadDocuments() {}

// agentRules returns the rules in Claude Code's agents for the server with this RuleName ("" for any), built with
// claudePermission and claudeHooks. ForProxy calls it without loadDocuments, and RulesFor with w.mu held.
func (w *Workspace) agentRules(server string) []Rule { return nil }
