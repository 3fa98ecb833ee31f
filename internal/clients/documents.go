package clients

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/policy"
)

// A Kind is a sort of Markdown file that a client reads.
type Kind string

// The kinds. A Guide holds instructions, as AGENTS.md does.
const (
	Agent   Kind = "agent"
	Skill   Kind = "skill"
	Command Kind = "command"
	Guide   Kind = "guide"
)

// SkillFile makes its folder a skill.
const SkillFile = "SKILL.md"

// A Place is a file, or a folder of files, where clients look for one kind of document.
// Clients that read the same files share one value.
type Place struct {
	Kind Kind
	// InProject is the path in a project's folder, and inUser that in userDir or else in the home. Either may be "".
	InProject, inUser string
	userDir           func(e *Env) string
	// IsFile marks a file whose name does not end in .md.
	IsFile bool
	// Foreign is true when its documents only count for what they use, and are never edited.
	Foreign bool
	// RejectsUnknownKeys is true when the client refuses a document whose frontmatter has a key of ours.
	RejectsUnknownKeys bool
	// FrontmatterOptional is true when a file without frontmatter is an agent too.
	FrontmatterOptional bool
	// personal is true for a project's file that is not meant to be committed.
	personal bool
}

// The places that belong to no one client.
var (
	commonGuide  = &Place{Kind: Guide, InProject: "AGENTS.md"}
	commonSkills = &Place{Kind: Skill, InProject: ".agents/skills", inUser: ".agents/skills"}
)

// UserPath returns where the user's own documents of this place are, or "".
func (p *Place) UserPath(e *Env) string {
	switch {
	case p.inUser == "":
		return ""
	case p.userDir != nil:
		return paths.Under(p.userDir(e), p.inUser)
	}
	return e.InHome(p.inUser)
}

// A Location is a place in one folder, with the ids of the clients that read it.
type Location struct {
	Place
	Clients []string
	// Base is the folder that the documents at Path serve.
	Path, Base string
	Scope      Scope
	// Nested is true when a client reads it only once it works in Base.
	Nested bool
}

// everyPlace lists each place once, by kind, as a Location without a path.
var everyPlace = sync.OnceValue(func() []Location {
	var places []Location
	for _, kind := range []Kind{Agent, Skill, Command, Guide} {
		index := map[*Place]int{}
		for _, client := range all {
			for _, place := range client.documents {
				if place.Kind != kind {
					continue
				}
				if _, listed := index[place]; !listed {
					index[place] = len(places)
					places = append(places, Location{Place: *place})
				}
				places[index[place]].Clients = append(places[index[place]].Clients, client.ID)
			}
		}
	}
	return places
})

// Locations lists where the clients look for documents, in their order of precedence.
func Locations(e *Env) []Location {
	var locations []Location
	for _, folder := range e.Folders {
		locations = append(locations, LocationsIn(folder)...)
	}
	for _, location := range everyPlace() {
		location.Path, location.Base, location.Scope = location.UserPath(e), e.Machine.Home, User
		if location.Path != "" {
			locations = append(locations, location)
		}
	}
	for _, client := range all {
		if client.otherDocuments != nil {
			locations = append(locations, client.otherDocuments(e)...)
		}
	}
	return locations
}

// LocationsIn lists the places in one folder of a project.
func LocationsIn(folder string) []Location {
	var locations []Location
	for _, location := range everyPlace() {
		if location.InProject != "" {
			location.Path, location.Base, location.Scope = paths.Under(folder, location.InProject), folder, Project
			locations = append(locations, location)
		}
	}
	return locations
}

// IsPersonalGuide reports whether path has the name of a guide that stands in a project and is not committed.
func IsPersonalGuide(path string) bool {
	name := filepath.Base(path)
	return slices.ContainsFunc(everyPlace(), func(place Location) bool { return place.personal && place.InProject == name })
}

// firstGuideOf is Client.GuideFor for a client that reads these files of a project.
func firstGuideOf(names ...string) func(*Env, *Server, func(...string) string) string {
	return func(_ *Env, _ *Server, choose func(...string) string) string { return choose(names...) }
}

// Agents describes a client whose agents can have servers, tool limits and hooks of their own, in their frontmatter.
type Agents struct {
	// Place is where a new agent goes.
	Place *Place
	// Permission reads one name in tools: or disallowedTools, and Hooks the value of hooks: as JSON.
	Permission func(effect policy.Effect, text string) policy.Finder
	Hooks      func(hooks gjson.Result, file *disk.File) []policy.Finder
	// ToolEvents lists the events whose hooks are told a tool's name.
	ToolEvents []string
	// DeniedTools returns globs for the tools that an agent's own server has to hide, given the session's rules.
	DeniedTools func(server string, rules []policy.Rule) []string
	// Trusted reports whether the client runs the servers of the project's agents, and HowToTrust how to make it.
	Trusted    func(e *Env) bool
	HowToTrust string
}
