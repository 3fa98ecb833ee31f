package clients

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"

	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/prompt"
)

// Its own skills keep their descriptions when the listing overflows. The last two do not, and keep only their names.
var (
	claudeOwnSkills = []builtIn{
		{"dataviz", 332, 1447}, {"update-config", 154, 707}, {"keybindings-help", 58, 248}, {"code-review", 259, 1075}, {"simplify", 42, 188},
		{"fewer-permission-prompts", 38, 191}, {"loop", 91, 344}, {"claude-api", 322, 1184}, {"workflow-authoring", 50, 252}, {"run", 81, 368},
		{"plugin-authoring", 67, 275}, {"init", 16, len("- init")}, {"security-review", 17, len("- security-review")},
	}
	claudeOwnAgents = []builtIn{{"claude", 32, 0}, {"Explore", 110, 0}, {"general-purpose", 61, 0}, {"Plan", 71, 0}, {"statusline-setup", 26, 0}}
)

// A claudeDocument is an agent, a skill or a command. prefix holds its plugin and its subfolders, as in "plugin:folder:".
type claudeDocument struct {
	prompt.Entry
	front  *frontmatter.Doc
	prefix string
}

// claudeDocuments reads the documents of one kind in a folder, or the one file at path.
func claudeDocuments(b *prompt.Builder, kind Kind, path, plugin string) []claudeDocument {
	var files []string
	switch {
	case strings.HasSuffix(path, ".md"):
		files = []string{path}
	case kind == Skill:
		files = b.Skills(path, 1)
	default:
		files = b.Find(path, ".md", prompt.AnyDepth)
	}
	var documents []claudeDocument
	for _, file := range files {
		entry, front := b.ReadEntry(prompt.Kind(kind), file)
		if front == nil {
			continue
		}
		if _, rejected := front.Rejected(); rejected {
			front.Fields, entry.Name, entry.Description = nil, prompt.NameByPath(file), ""
		}
		folder := filepath.Dir(file)
		if filepath.Base(file) == SkillFile {
			folder = filepath.Dir(folder)
		}
		document := claudeDocument{Entry: entry, front: front}
		if below, ok := paths.Below(path, folder); ok && below != "." {
			document.prefix = strings.ReplaceAll(filepath.ToSlash(below), "/", ":") + ":"
		}
		if plugin != "" {
			document.Plugin, document.prefix = plugin, plugin+":"+document.prefix
		}
		documents = append(documents, document)
	}
	return documents
}

// claudeOwnDocuments reads the documents of one kind that belong to no plugin, with the scopes in this order.
func claudeOwnDocuments(e *Env, b *prompt.Builder, kind Kind, order ...Scope) []claudeDocument {
	var documents []claudeDocument
	for _, location := range claudeLocations(e, kind, order...) {
		documents = append(documents, claudeDocuments(b, kind, location.Path, "")...)
	}
	return documents
}

// claudePluginDocuments reads the plugins' documents of one kind. The paths in a manifest add to the usual folder of
// skills, and replace that of agents or commands.
func claudePluginDocuments(e *Env, b *prompt.Builder, kind Kind) []claudeDocument {
	var documents []claudeDocument
	for _, plugin := range claudeFilesOf(e).plugins {
		locations := slices.DeleteFunc(pluginLocations(e, plugin), func(location Location) bool { return location.Kind != kind })
		if kind != Skill && len(locations) > 1 {
			locations = locations[1:]
		}
		for _, location := range locations {
			documents = append(documents, claudeDocuments(b, kind, location.Path, plugin.name)...)
		}
	}
	return documents
}

func claudeAgentListing(e *Env, b *prompt.Builder) {
	denied := allSettings(claudeFilesOf(e).settings, "permissions", "deny")
	var entries []prompt.Entry
	for _, agent := range append(claudeOwnDocuments(e, b, Agent, Managed, Project, User), claudePluginDocuments(e, b, Agent)...) {
		if agent.Plugin != "" {
			agent.Name, agent.Description = agent.prefix+agent.Name, cmp.Or(agent.Description, "Agent from "+agent.Plugin+" plugin")
		} else if agent.Description == "" || prompt.Field(agent.front, "name") == "" {
			continue
		}
		if !slices.Contains(denied, "Agent("+agent.Name+")") && !slices.Contains(denied, "Task("+agent.Name+")") {
			agent.Description, agent.Detail = strings.ReplaceAll(agent.Description, `\n`, "\n"), claudeAgentTools(agent.front)
			entries = append(entries, agent.Entry)
		}
	}
	entries = prompt.Distinct(entries)
	markReplacements(entries, claudeOwnAgents)
	b.AddListing(prompt.Listing{Line: func(agent prompt.Entry, description string) string {
		return "- " + agent.Name + ": " + description + " (Tools: " + agent.Detail + ")\n"
	}}, entries)
}

func claudeAgentTools(front *frontmatter.Doc) string {
	names := func(key string) []string {
		return strings.FieldsFunc(strings.Join(front.Get(key).Strings(), ","), func(r rune) bool { return r == ',' || r == ' ' })
	}
	granted, withheld := names("tools"), names("disallowedTools")
	switch {
	case len(granted) > 0 && !slices.Contains(granted, "*"):
		return cmp.Or(strings.Join(lists.Without(granted, withheld...), ", "), "None")
	case len(withheld) > 0:
		return "All tools except " + strings.Join(withheld, ", ")
	}
	return "All tools"
}

func claudeSkillListing(e *Env, b *prompt.Builder) {
	settings := claudeFilesOf(e).settings
	override := func(name string) string { return firstSetting(settings, "skillOverrides", name).Str }
	isHidden := func(name string) bool { return override(name) == "off" || override(name) == "user-invocable-only" }
	var entries []prompt.Entry
	seen := map[string]bool{}
	for _, skill := range slices.Concat(
		claudeOwnDocuments(e, b, Skill, Managed, User, Project), claudeOwnDocuments(e, b, Command, Managed, User, Project),
		claudePluginDocuments(e, b, Command), claudePluginDocuments(e, b, Skill),
	) {
		entry := skill.listed()
		repeated := seen[entry.Name] || seen[e.RealDir(entry.File)]
		seen[entry.Name], seen[e.RealDir(entry.File)] = true, true
		if repeated || entry.Description == "" || isHidden(entry.Name) || claudeIsScoped(skill.front) || prompt.Field(skill.front, "disable-model-invocation") == "true" {
			continue
		}
		if override(entry.Name) == "name-only" {
			entry.Description = ""
		}
		entries = append(entries, entry)
	}
	width := &runewidth.Condition{StrictEmojiNeutral: true}
	limit := &prompt.Cap{
		Limit: claudeListingLimit(e), Unit: "character", Size: func(line string) int { return width.StringWidth(line) + len("\n") },
		Reserved: -len("\n"), // The last line has no end.
		Fix:      "set disable-model-invocation: true in those that only people run, or raise skillListingBudgetFraction in .claude/settings.json",
	}
	for _, own := range markReplacements(entries, claudeOwnSkills) {
		if !isHidden(own.name) {
			limit.Reserved += own.width + len("\n")
		}
	}
	b.AddListing(prompt.Listing{
		Cap: limit, MaxDescription: cmp.Or(max(0, int(firstSetting(settings, "skillListingMaxDescChars").Int())), 1536),
		Line: func(skill prompt.Entry, description string) string {
			if description == "" {
				return "- " + skill.Name + skill.Detail + "\n"
			}
			return "- " + skill.Name + skill.Detail + ": " + description + "\n"
		},
	}, entries)
}

// listed returns a skill or a command as the listing has it. It goes by its path, and a skill's own name follows in brackets.
func (d claudeDocument) listed() prompt.Entry {
	entry := d.Entry
	entry.Name = d.prefix + prompt.NameByPath(d.File)
	if d.Kind == prompt.Skill && d.prefix+d.Name != entry.Name {
		entry.Alias, entry.Detail = d.prefix+d.Name, " ("+d.prefix+d.Name+")"
	}
	if entry.Description == "" && entry.Plugin == "" {
		first, _, _ := strings.Cut(strings.TrimSpace(d.front.Source[d.front.Body:]), "\n")
		entry.Description = cmp.Or(strings.TrimLeft(first, "# "), "Custom command")
		if letters := []rune(entry.Description); len(letters) > 100 {
			entry.Description = string(letters[:97]) + "..."
		}
	}
	if when := prompt.Field(d.front, "when_to_use"); when != "" {
		entry.Description += " - " + when
	}
	entry.Description = claudeEscaper.Replace(entry.Description)
	return entry
}

var claudeEscaper = strings.NewReplacer("\n", " ", "<", "&lt;", ">", "&gt;")

// claudeListingLimit returns the room for skills and commands: a share of the model's window, in characters.
func claudeListingLimit(e *Env) int {
	if stated, _ := strconv.Atoi(claudeVariable(e, "SLASH_COMMAND_TOOL_CHAR_BUDGET")); stated > 0 {
		return stated
	}
	settings := claudeFilesOf(e).settings
	window := 3_000_000
	model := cmp.Or(claudeVariable(e, "ANTHROPIC_MODEL"), firstSetting(settings, "model").Str)
	if launch.Match([]string{"*-3-*", "*-4-1*", "*-4-5*", "*-4-6*"}, model) {
		window = 800_000
		if strings.HasSuffix(model, "[1m]") {
			window = 4_000_000
		}
	}
	return int(float64(window) * cmp.Or(max(0, firstSetting(settings, "skillListingBudgetFraction").Num), 0.01))
}
