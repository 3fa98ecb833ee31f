package clients

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/prompt"
)

// What this file says was seen in the requests of Gemini CLI 0.72.0.

// The tokens of its own text round the user's guide, the memory, and the other guides.
const (
	geminiPersonalHeading = 179
	geminiMemoryHeading   = 44
	geminiProjectHeading  = 16
)

var geminiOwnSkills = []builtIn{{name: "skill-creator", tokens: 100}, {name: "antigravity-support", tokens: 112}}

func geminiPrompt(e *Env, b *prompt.Builder) {
	_, untrusted := geminiTrust(e)
	var settings []*disk.File
	for _, layer := range geminiLayers(e) {
		if layer.Scope != Project || !untrusted {
			file, _ := e.ParseFile(layer.Path) // Reading its servers reports the problem.
			settings = append(settings, file)
		}
	}
	extensions := slices.DeleteFunc(geminiExtensions(e), func(extension Source) bool { return extension.Ignored != "" })
	// It takes guides from each folder of the project, and skills and agents only from the one that it runs in.
	folders := e.Folders
	if untrusted {
		folders = nil
	}
	geminiGuides(e, b, settings, folders, extensions)
	folders = folders[:min(1, len(folders))]
	if firstSetting(settings, "skills", "enabled").Type != gjson.False {
		geminiSkillListing(e, b, allSettings(settings, "skills", "disabled"), folders, extensions)
	}
	geminiAgentListing(e, b, folders, extensions)
}

func geminiGuides(e *Env, b *prompt.Builder, settings []*disk.File, folders []string, extensions []Source) {
	add := func(folder, within string, names []string) {
		for _, name := range names {
			b.AddText(prompt.Guide, paths.Under(folder, name), geminiStyle(within))
		}
	}
	names := lists.AppendNew(oneOrMany(firstSetting(settings, "context", "fileName")), "GEMINI.md")
	add(geminiDir(e), geminiDir(e), names)
	b.Introduce(0, geminiPersonalHeading)
	memory := len(b.Parts)
	projects, _ := e.ParseFile(paths.Under(geminiDir(e), "projects.json"))
	if key, found := geminiPaths.keyFor(e.Machine.OS, projects.Members("projects"), e.Machine.Dir); found {
		dir := paths.Under(geminiDir(e), "tmp/"+projects.Get("projects", key).Str+"/memory")
		b.AddText(prompt.Memory, paths.Under(dir, "MEMORY.md"), geminiStyle(dir))
	}
	b.Introduce(memory, geminiMemoryHeading)
	shared := len(b.Parts)
	for _, extension := range extensions {
		manifest, _ := e.ParseFile(extension.Path)
		own := oneOrMany(manifest.Get("contextFileName"))
		if len(own) == 0 {
			own = []string{"GEMINI.md"}
		}
		add(extension.pluginRoot, extension.pluginRoot, own)
	}
	for _, folder := range slices.Backward(folders) {
		add(folder, folders[len(folders)-1], names)
	}
	b.Introduce(shared, geminiProjectHeading)
}

// oneOrMany reads a setting that is a text or a list of them.
func oneOrMany(setting gjson.Result) []string {
	return lists.Without(append(jsondoc.Strings(setting), setting.Str), "")
}

func geminiStyle(within string) prompt.Style {
	return prompt.Style{
		Label: func(path, text string) string {
			return "--- Context from: " + path + " ---\n" + text + "\n--- End of Context from: " + path + " ---\n"
		},
		Imports: prompt.Imports{Find: prompt.WordImports, Depth: 5, Within: within, InPlace: func(target, path string, failed bool) string {
			// The mention itself is still in the text, and stands for one of the two places where the target is named.
			if failed {
				return "<!-- Import failed: - ENOENT: no such file or directory, access '" + path + "' -->"
			}
			return "<!-- Imported from: -->\n<!-- End of import from: " + target + " -->"
		}},
	}
}

func geminiSkillListing(e *Env, b *prompt.Builder, disabled, folders []string, extensions []Source) {
	var entries []prompt.Entry
	add := func(dir, plugin string) {
		for _, path := range b.Skills(dir, 1) {
			skill, front := b.ReadEntry(prompt.Skill, path)
			if skill.Description != "" && prompt.Field(front, "name") != "" && !slices.Contains(disabled, skill.Name) {
				skill.Plugin = plugin
				entries = append(entries, skill)
			}
		}
	}
	for _, folder := range append(slices.Clone(folders), paths.Under(geminiDir(e), "..")) {
		add(paths.Under(folder, commonSkills.InProject), "")
		add(paths.Under(folder, ".gemini/skills"), "")
	}
	for _, extension := range extensions {
		add(paths.Under(extension.pluginRoot, "skills"), extension.plugin)
	}
	entries = prompt.Distinct(entries)
	markReplacements(entries, geminiOwnSkills)
	b.AddListing(prompt.Listing{Line: func(skill prompt.Entry, description string) string {
		return fmt.Sprintf("  <skill>\n    <name>%s</name>\n    <description>%s</description>\n    <location>%s</location>\n  </skill>\n",
			skill.Name, description, b.Sent(skill.File))
	}}, entries)
}

// geminiAgentListing leaves out a project's agent until the user has accepted it as it now is.
func geminiAgentListing(e *Env, b *prompt.Builder, folders []string, extensions []Source) {
	accepted, _ := e.ParseFile(paths.Under(geminiDir(e), "acknowledgments/agents.json"))
	var entries []prompt.Entry
	add := func(folder, plugin string, needsAccepting bool) {
		for _, path := range b.Find(paths.Under(folder, "agents"), ".md", 0) {
			agent, _ := b.ReadEntry(prompt.Agent, path)
			if agent.Description == "" || strings.HasPrefix(filepath.Base(path), "_") {
				continue
			}
			file, _ := e.ReadFile(path)
			if !needsAccepting || accepted.Get(e.Machine.Dir, agent.Name).Str == fmt.Sprintf("%x", sha256.Sum256(file.Source)) {
				agent.Plugin = plugin
				entries = append(entries, agent)
			}
		}
	}
	for _, folder := range folders {
		add(paths.Under(folder, ".gemini"), "", !e.SharedOnly)
	}
	add(geminiDir(e), "", false)
	for _, extension := range extensions {
		add(extension.pluginRoot, extension.plugin, false)
	}
	b.AddListing(prompt.Listing{Line: func(agent prompt.Entry, description string) string {
		return "- " + agent.Name + " -> " + description + "\n"
	}}, prompt.Distinct(entries))
}
