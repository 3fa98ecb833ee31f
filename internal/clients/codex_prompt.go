package clients

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/prompt"
)

// What this file says was seen in the requests of Codex 0.177.4.

const (
	// codexRolesHeading is in tokens: with the first role of a user's, Codex describes its own too.
	codexRolesHeading = 433
	// codexOwnSkills is what its own skills take of the listing's limit.
	codexOwnSkills = 52
)

func codexPrompt(e *Env, b *prompt.Builder) {
	var configs []*disk.File
	for _, source := range codexSources(e) {
		if source.Ignored == "" {
			file, _ := e.ParseFile(source.Path) // Reading its servers reports the problem.
			configs = append(configs, file)
		}
	}
	codexGuides(e, b, configs)
	codexSkillListing(e, b, configs)
	codexRoles(e, b, configs)
}

// codexGuides loads one guide from each folder. Those of the project share one limit, from the top folder down.
func codexGuides(e *Env, b *prompt.Builder, configs []*disk.File) {
	names := []string{"AGENTS.override.md", "AGENTS.md"}
	addFirst := func(folder string, style prompt.Style) {
		style.Label = func(_, text string) string { return text + "\n\n" }
		for _, name := range names {
			if b.AddText(prompt.Guide, paths.Under(folder, name), style) {
				return
			}
		}
	}
	addFirst(codexDir(e), prompt.Style{})
	names = append(names, jsondoc.Strings(firstSetting(configs, "project_doc_fallback_filenames"))...)
	room := 32 << 10
	if stated := firstSetting(configs, "project_doc_max_bytes"); stated.Exists() {
		room = max(0, int(stated.Int()))
	}
	style := prompt.Style{Limit: plain.Count(room, "byte") + " (project_doc_max_bytes)", Cut: func(text string) string {
		text = text[:min(len(text), room)]
		room -= len(text)
		return text
	}}
	for _, folder := range slices.Backward(e.Folders) {
		addFirst(folder, style)
	}
	if len(b.Parts) > 0 {
		b.Parts[0].Text = "# AGENTS.md instructions for " + b.Sent(e.Machine.Dir) + "\n\n<INSTRUCTIONS>\n" + b.Parts[0].Text + "</INSTRUCTIONS>\n"
	}
}

func codexSkillListing(e *Env, b *prompt.Builder, configs []*disk.File) {
	if firstSetting(configs, "skills", "include_instructions").Type == gjson.False {
		return
	}
	// A skill that is switched off counts as seen.
	seen := map[string]bool{}
	for _, setting := range jsondoc.Items(firstSetting(configs, "skills", "config")) {
		if jsondoc.Get(setting, "enabled").Type == gjson.False {
			seen[e.Personal(e.RealPath(jsondoc.Get(setting, "path").Str))], seen[jsondoc.Get(setting, "name").Str] = true, true
		}
	}
	describes := firstSetting(configs, "features", "omit_skill_descriptions").Type == gjson.False
	var entries []prompt.Entry
	var roots strings.Builder
	for _, group := range [][]string{
		append(e.InFolders(codexSkills.InProject), e.InFolders(commonSkills.InProject)...),
		{codexSkills.UserPath(e), commonSkills.UserPath(e), paths.Under(codexSystemDir(e), "skills")},
		codexPluginSkills(e, configs),
	} {
		start := len(entries)
		for _, root := range group {
			before, plugin := len(entries), codexPluginOf(e, b, root)
			for _, path := range b.Skills(root, 6) {
				below, _ := paths.Below(root, path)
				skill, _ := b.ReadEntry(prompt.Skill, path)
				if skill.Description == "" || seen[e.RealPath(path)] || seen[skill.Name] || below[0] == '.' || codexIsManual(b, path) {
					continue
				}
				seen[e.RealPath(path)], skill.Detail = true, "r1/"+filepath.ToSlash(below)
				if plugin != "" {
					skill.Plugin, skill.Name = plugin, plugin+":"+skill.Name
				}
				skill.Description = strings.Join(strings.Fields(skill.Description), " ")
				if !describes {
					skill.Description = ""
				}
				entries = append(entries, skill)
			}
			if len(entries) > before {
				roots.WriteString("- `r1` = `" + b.Sent(root) + "`\n")
			}
		}
		slices.SortStableFunc(entries[start:], func(a, b prompt.Entry) int { return strings.Compare(a.Name, b.Name) })
	}
	// The limit is 2% of the window, and Codex takes four bytes for a token.
	limit := cmp.Or(firstSetting(configs, "model_context_window").Int(), 272_000) / 50
	limit = cmp.Or(min(firstSetting(configs, "skills", "max_context_tokens").Int(), 10_000), limit)
	from := len(b.Parts)
	b.AddListing(prompt.Listing{
		MaxDescription: 1024,
		Line: func(skill prompt.Entry, description string) string {
			return "- " + skill.Name + ": " + strings.TrimLeft(description+" ", " ") + "(file: " + skill.Detail + ")\n"
		},
		Cap: &prompt.Cap{
			Limit: int(limit), Reserved: codexOwnSkills, Unit: "token", Size: func(line string) int { return (len(line) + 3) / 4 }, Shortens: true,
			Fix: "remove those that nobody uses, or raise skills.max_context_tokens in .codex/config.toml",
		},
	}, entries)
	if from < len(b.Parts) {
		b.Parts[from].Text += roots.String()
	}
}

// codexPluginSkills returns the folder of skills in the latest copy of each enabled plugin.
func codexPluginSkills(e *Env, configs []*disk.File) []string {
	var folders []string
	for _, config := range configs {
		for _, plugin := range config.Members("plugins") {
			name, marketplace, _ := strings.Cut(plugin.Key.Str, "@")
			dir := paths.Under(codexDir(e), "plugins/cache/"+marketplace+"/"+name)
			if copies := e.ReadDir(dir); len(copies) > 0 && firstSetting(configs, "plugins", plugin.Key.Str, "enabled").Type != gjson.False {
				folders = append(folders, paths.Under(dir, copies[len(copies)-1].Name+"/skills"))
			}
		}
	}
	return folders
}

// codexPluginOf returns the name in the nearest plugin's manifest above a folder of skills, which may be the project's.
func codexPluginOf(e *Env, b *prompt.Builder, root string) string {
	if root == "" {
		return ""
	}
	for folder := range paths.Upward(root) {
		for _, name := range []string{".codex-plugin/plugin.json", claudePluginManifest} {
			if path := paths.Under(folder, name); b.Exists(path) {
				manifest, _ := e.ParseFile(path) // Codex passes over one that it cannot read.
				return cmp.Or(manifest.Get("name").Str, filepath.Base(folder))
			}
		}
	}
	return ""
}

// codexIsManual tells a skill that only a person may start.
func codexIsManual(b *prompt.Builder, skillFile string) bool {
	metadata, _ := b.Read(paths.Under(filepath.Dir(skillFile), "agents/openai.yaml"))
	return frontmatter.Parse("---\n"+metadata+"\n---\n").Get("policy").Get("allow_implicit_invocation").Text == "false"
}

// codexRoles lists the agents that its configs declare, and those in the folder beside each config that it trusts.
func codexRoles(e *Env, b *prompt.Builder, configs []*disk.File) {
	var entries []prompt.Entry
	add := func(file *disk.File, name string, keys ...string) {
		description := file.Get(keys...)
		if name == "" || description.Str == "" {
			return
		}
		role := prompt.Entry{Kind: prompt.Agent, Name: name, File: file.Path, Description: description.Str, Line: file.Line(description, keys...)}
		// A role in a file of its own may fix these, and the listing then says so.
		if fixed := strings.TrimSpace(file.Get("model").Str + " " + file.Get("model_reasoning_effort").Str); fixed != "" && len(keys) == 1 {
			role.Detail = "\n- This role's model is set to `" + strings.Replace(fixed, " ", "` and its reasoning effort is set to `", 1) + "` and cannot be changed."
		}
		entries = append(entries, role)
	}
	for _, config := range configs {
		for _, role := range config.Members("agents") {
			add(config, role.Key.Str, "agents", role.Key.Str, "description")
		}
	}
	for _, source := range codexSources(e) {
		if source.Path == "" || (source.Scope == Project && !codexTrusts(e, paths.Under(codexDir(e), "config.toml"), source.Project)) {
			continue
		}
		for _, path := range b.Find(filepath.Join(filepath.Dir(source.Path), "agents"), ".toml", prompt.AnyDepth) {
			if b.Exists(path) {
				file, _ := e.ParseFile(path) // Codex passes over a role that it cannot read.
				add(file, file.Get("name").Str, "description")
			}
		}
	}
	from := len(b.Parts)
	b.AddListing(prompt.Listing{Line: func(role prompt.Entry, description string) string {
		return role.Name + ": {\n" + description + role.Detail + "\n}\n"
	}}, prompt.Distinct(entries))
	b.Introduce(from, codexRolesHeading)
}
