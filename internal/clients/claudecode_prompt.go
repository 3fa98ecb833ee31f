package clients

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/prompt"
)

// What this file and claudecode_listings.go say was seen in the requests of Claude Code 2.1.358.

// The tokens of its own sentences before the guides, an output style and the memory, and after a memory that it has cut.
const (
	claudeGuidesHeading = 45
	claudeStyleHeading  = 28
	claudeMemoryHeading = 35
	claudeMemoryWarning = 59
)

// claudeImportable lists the extensions of the files that a guide can import.
const claudeImportable = `.md .mdc .mdx .markdown .txt .text .rst .adoc .org .tex .json .jsonc .yaml .yml .toml .xml .csv .ini .cfg .conf .env
	.properties .lock .log .diff .patch .html .css .scss .less .js .jsx .mjs .cjs .ts .tsx .mts .cts .vue .svelte .astro .py .pyi .rb .go .rs .java
	.kt .kts .scala .c .h .cc .cpp .hpp .cs .swift .php .pl .lua .r .dart .ex .exs .erl .clj .hs .ml .sh .bash .zsh .fish .ps1 .bat .sql .graphql
	.gql .proto .gradle .cmake`

func claudePrompt(e *Env, b *prompt.Builder) {
	claudeGuides(e, b)
	claudeOutputStyle(e, b)
	claudeMemory(e, b)
	claudeAgentListing(e, b)
	claudeSkillListing(e, b)
}

// claudeLocations lists where it finds one kind of document, plugins aside, with the scopes in this order.
func claudeLocations(e *Env, kind Kind, order ...Scope) []Location {
	var all, found []Location
	for _, place := range claudePlaces {
		all = append(all, Location{Place: *place, Path: place.UserPath(e), Base: e.Machine.Home, Scope: User})
	}
	for _, folder := range e.Folders {
		for _, place := range claudePlaces {
			if !place.personal || !e.SharedOnly {
				all = append(all, Location{Place: *place, Path: paths.Under(folder, place.InProject), Base: folder, Scope: Project})
			}
		}
	}
	if !e.SharedOnly {
		all = append(all, outlyingLocations(e)...)
	}
	for _, scope := range order {
		for _, location := range all {
			if location.Kind == kind && location.Scope == scope && location.Path != "" {
				found = append(found, location)
			}
		}
	}
	return found
}

func claudeGuides(e *Env, b *prompt.Builder) {
	excluded := allSettings(claudeFilesOf(e).settings, "claudeMdExcludes")
	add := func(kind prompt.Kind, path string, location Location) {
		if !slices.ContainsFunc(excluded, func(pattern string) bool { return wildcard(pattern, filepath.ToSlash(b.Sent(path))) }) {
			b.AddText(kind, path, claudeStyle(e, kind, location))
		}
	}
	locations := claudeLocations(e, Guide, Managed, User, Project)
	hasOwnGuide := slices.ContainsFunc(locations, func(location Location) bool {
		return location.Scope == Project && strings.Contains(location.InProject, "CLAUDE") && location.Path != claudeGuide.UserPath(e) && b.Exists(location.Path)
	})
	rules := map[string]bool{}
	for _, location := range locations {
		switch {
		case location.InProject == commonGuide.InProject:
			if !hasOwnGuide {
				add(prompt.Guide, location.Path, location)
				add(prompt.Guide, paths.Under(location.Base, ".claude/AGENTS.md"), location)
			}
		case strings.HasSuffix(location.Path, ".md"):
			add(prompt.Guide, location.Path, location)
		default:
			for _, path := range b.Find(location.Path, ".md", prompt.AnyDepth) {
				add(prompt.Rule, path, location)
				rules[path] = true
			}
		}
	}
	// A rule that a guide imports is loaded once, and is still a rule.
	for i, part := range b.Parts {
		if rules[part.File] {
			b.Parts[i].Kind = prompt.Rule
		}
	}
	b.Introduce(0, claudeGuidesHeading)
}

func claudeStyle(e *Env, kind prompt.Kind, location Location) prompt.Style {
	origin := "project instructions, checked into the codebase"
	switch {
	case location.Scope == User:
		origin = "user's private global instructions for all projects"
	case location.personal:
		origin = "user's private project instructions, not checked in"
	}
	style := prompt.Style{
		Clean: func(text string) string { return prompt.WithoutComments(prompt.WithoutFrontmatter(text)) },
		Label: func(path, text string) string {
			return "Contents of " + path + " (" + origin + "):\n\n" + text + "\n\n"
		},
		SkipAbove: 4 << 20,
		Imports: prompt.Imports{Find: prompt.MarkdownImports, Depth: 4, Loads: func(path string) bool {
			return filepath.Ext(path) == "" || slices.Contains(strings.Fields(claudeImportable), strings.ToLower(filepath.Ext(path)))
		}},
	}
	if location.Scope == Project && !claudeFilesOf(e).projectState("hasClaudeMdExternalIncludesApproved").Bool() {
		style.Imports.Within = e.Machine.Dir
	}
	if kind == prompt.Rule {
		style.OnDemand = claudeIsScoped
	}
	return style
}

// claudeIsScoped tells a rule or a skill that is loaded only once a matching file is read.
func claudeIsScoped(front *frontmatter.Doc) bool {
	return slices.ContainsFunc(front.Get("paths").Strings(), func(glob string) bool { return strings.TrimSuffix(glob, "/**") != "**" && glob != "" })
}

func claudeOutputStyle(e *Env, b *prompt.Builder) {
	name := firstSetting(claudeFilesOf(e).settings, "outputStyle").Str
	if name == "" {
		return
	}
	for _, folder := range append(e.InFolders(".claude"), claudeDir(e)) {
		for _, path := range b.Find(paths.Under(folder, "output-styles"), ".md", prompt.AnyDepth) {
			if entry, _ := b.ReadEntry(prompt.Guide, path); entry.Name == name {
				from := len(b.Parts)
				b.AddText(prompt.Guide, path, prompt.Style{Clean: prompt.WithoutFrontmatter})
				b.Introduce(from, claudeStyleHeading)
				return
			}
		}
	}
}

func claudeMemory(e *Env, b *prompt.Builder) {
	files := claudeFilesOf(e)
	if e.SharedOnly || firstSetting(files.settings, "autoMemoryEnabled").Type == gjson.False || meansOn(claudeVariable(e, "CLAUDE_CODE_DISABLE_AUTO_MEMORY")) {
		return
	}
	project := strings.Map(func(r rune) rune {
		if plain.IsAlphanumeric(r) {
			return r
		}
		return '-'
	}, files.project)
	dir := paths.Under(claudeDir(e), "projects/"+project+"/memory")
	if moved := firstSetting(files.settings, "autoMemoryDirectory").Str; moved != "" {
		dir = e.UserPath(e.Root, moved)
	}
	from, flaws := len(b.Parts), len(b.Flaws)
	b.AddText(prompt.Memory, paths.Under(dir, "MEMORY.md"), prompt.Style{
		Cut: func(text string) string { return prompt.Head(text, 200, 25_000) }, Limit: "200 lines or 25,000 bytes",
		Label: func(path, text string) string {
			return "Contents of " + path + " (user's auto-memory, persists across conversations):\n\n> " + strings.ReplaceAll(text, "\n", "\n> ") + "\n"
		},
	})
	b.Introduce(from, claudeMemoryHeading+claudeMemoryWarning*(len(b.Flaws)-flaws))
}

// claudeVariable returns a variable of its own environment, to which its settings add.
func claudeVariable(e *Env, name string) string {
	return cmp.Or(claudeFilesOf(e).env[name], e.Personal(e.Machine.Getenv(name)))
}
