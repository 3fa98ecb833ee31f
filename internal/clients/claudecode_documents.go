package clients

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/policy"
)

// Other clients read some of these places too.
var (
	claudeAgents = &Place{Kind: Agent, InProject: ".claude/agents", inUser: "agents", userDir: claudeDir}
	claudeSkills = &Place{Kind: Skill, InProject: ".claude/skills", inUser: "skills", userDir: claudeDir}
	claudeGuide  = &Place{Kind: Guide, InProject: "CLAUDE.md", inUser: "CLAUDE.md", userDir: claudeDir}

	claudePlaces = []*Place{
		claudeAgents,
		claudeSkills,
		{Kind: Command, InProject: ".claude/commands", inUser: "commands", userDir: claudeDir},
		claudeGuide,
		{Kind: Guide, InProject: ".claude/CLAUDE.md"},
		{Kind: Guide, InProject: "CLAUDE.local.md", personal: true},
		{Kind: Guide, InProject: ".claude/rules", inUser: "rules", userDir: claudeDir},
		commonGuide,
	}
)

func claudeAgentSupport() *Agents {
	return &Agents{
		Place: claudeAgents, Permission: claudePermission, Hooks: claudeHooks, ToolEvents: claudeToolEvents(), DeniedTools: deniedTools,
		Trusted:    func(e *Env) bool { return claudeFilesOf(e).trusted() },
		HowToTrust: "Open this folder in Claude Code and accept its trust dialog: until then it skips the servers of the project's agents.",
	}
}

func claudeGuideFor(e *Env, server *Server, choose func(names ...string) string) string {
	switch {
	case server.Scope == Local:
		// A new CLAUDE.local.md would stop Claude Code from reading AGENTS.md.
		if filepath.Base(choose("CLAUDE.local.md", "CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")) == "AGENTS.md" {
			return ""
		}
		return choose("CLAUDE.local.md")
	case server.Scope != Project || !paths.Within(e.Root, cmp.Or(server.Launch.Project, e.Root)):
		return claudeGuide.UserPath(e)
	}
	// It reads AGENTS.md only while there is no CLAUDE.md.
	return choose("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
}

func claudeOtherDocuments(e *Env) []Location {
	var locations []Location
	if !e.SharedOnly {
		locations = outlyingLocations(e)
	}
	for _, plugin := range claudeFilesOf(e).plugins {
		locations = append(locations, pluginLocations(e, plugin)...)
	}
	return locations
}

// outlyingLocations lists the places outside the project's folders that Claude Code reads too.
func outlyingLocations(e *Env) []Location {
	var locations []Location
	add := func(folder string, scope Scope, wanted func(Place) bool) {
		for _, place := range claudePlaces {
			if wanted(*place) {
				location := Location{Place: *place, Clients: []string{claudeCodeID}, Path: paths.Under(folder, place.InProject), Base: folder, Scope: scope}
				location.Foreign = true
				locations = append(locations, location)
			}
		}
	}
	files, checkout := claudeFilesOf(e), e.Checkout()
	// It takes guides from every folder above, and the rest too where there is no checkout to stop at.
	for folder := range paths.Upward(e.Machine.Dir) {
		if !slices.Contains(e.Folders, folder) {
			add(folder, Project, func(p Place) bool { return p.Kind == Guide || (checkout == "" && !e.IsHome(folder)) })
		}
	}
	// A linked worktree borrows from the main checkout each folder that it lacks.
	if checkout != "" && checkout != files.project {
		add(files.project, Project, func(p Place) bool { return p.Kind != Guide && !e.Exists(paths.Under(checkout, p.InProject)) })
	}
	for _, folder := range files.commandLine.addedFolders {
		add(folder, Project, func(p Place) bool { return p.Kind != Guide })
	}
	add(files.managed, Managed, func(Place) bool { return true })
	return locations
}

// pluginLocations lists a plugin's usual folders, and the files and folders that its manifest names.
func pluginLocations(e *Env, plugin claudePlugin) []Location {
	var locations []Location
	for _, kind := range []Kind{Agent, Skill, Command} {
		key := string(kind) + "s"
		names := []string{key}
		for _, named := range pluginValues(e, plugin, key) {
			names = append(append(names, named.Str), jsondoc.Strings(named)...)
			for _, member := range jsondoc.Members(named) {
				names = append(names, jsondoc.Get(member.Value, "source").Str)
			}
		}
		names = slices.DeleteFunc(names, func(path string) bool { return path == "" })
		if kind == Skill {
			// A folder of skills may be one itself, and so may the plugin.
			for _, folder := range append(slices.Clone(names), ".") {
				names = append(names, folder+"/"+SkillFile)
			}
		}
		for _, path := range names {
			locations = append(locations, Location{Place: Place{Kind: kind, Foreign: true}, Clients: []string{claudeCodeID},
				Path: paths.Under(plugin.root, path), Base: plugin.root, Scope: Plugin})
		}
	}
	return locations
}

// deniedTools returns globs for the tools that the session's deny rules take from the model. Claude Code refuses
// a call to such a tool of an agent's inline server, but lists it, which would show the agent a tool that it never had.
func deniedTools(server string, rules []policy.Rule) []string {
	var globs []string
	for _, rule := range rules {
		tool, ours := strings.CutPrefix(rule.Text, QualifiedPrefix(server))
		if rule.Effect == policy.Deny && ours && onlyOf(tool, "_-*") {
			globs = append(globs, tool)
		}
	}
	return globs
}
