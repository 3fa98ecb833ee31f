package clients

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/prompt"
)

var commonGuideSource = prompt.Source{Kind: prompt.Guide, Path: commonGuide.InProject, Borrowed: true}

// borrowedSkills returns the skills in these folders of other clients, in the project and in the home.
func borrowedSkills(folders ...string) prompt.Sources {
	var sources prompt.Sources
	for _, base := range []string{"", "~/"} {
		for _, folder := range folders {
			sources = append(sources, prompt.Source{Kind: prompt.Skill, Path: base + folder + "/skills", Borrowed: true})
		}
	}
	return sources
}

// Prompt returns what the client adds to its first request, apart from servers. It returns nil if nothing shows that
// anyone uses the client: neither inUse, nor a file of its own.
func (c *Client) Prompt(e *Env, inUse bool) *prompt.Prompt {
	b := prompt.NewBuilder(prompt.Site{
		Files: promptFiles{e, map[string][]disk.DirEntry{}}, Root: e.Root, Folders: e.Folders, Home: e.Machine.Home, Portable: e.SharedOnly,
	})
	sources := c.promptSources
	if c.namedSources != nil {
		sources = slices.Concat(sources, c.namedSources(e))
	}
	switch {
	case c.loadPrompt != nil:
		c.loadPrompt(e, b)
	case sources != nil && (inUse || sources.InUse(b)):
		sources.Load(b)
	}
	if !inUse && len(b.Parts)+len(b.Flaws) == 0 {
		return nil
	}
	return &b.Prompt
}

// promptFiles reads through an Env, whose log so learns of every path that a prompt depends on.
type promptFiles struct {
	*Env
	listings map[string][]disk.DirEntry
}

func (f promptFiles) Content(path string) ([]byte, error) {
	file, err := f.ReadFile(path)
	if file == nil || (f.SharedOnly && !f.isSpelledAs(path)) {
		return nil, err
	}
	return file.Source, nil
}

// RealPath remembers its answers, since each client asks about the same files several times.
func (f promptFiles) RealPath(path string) string { return f.RealDir(path) }

// isSpelledAs is false for a file that is found only on a system that ignores case.
func (f promptFiles) isSpelledAs(path string) bool {
	dir, name := filepath.Dir(path), filepath.Base(path)
	if f.listings[dir] == nil {
		f.listings[dir] = f.Disk.ReadDir(dir)
	}
	_, found := slices.BinarySearchFunc(f.listings[dir], name, func(entry disk.DirEntry, name string) int { return strings.Compare(entry.Name, name) })
	return found
}

func (f promptFiles) Names(dir string) (files, folders []string) {
	f.listings[dir] = f.ReadDir(dir)
	for _, entry := range f.listings[dir] {
		if entry.IsDir {
			folders = append(folders, entry.Name)
		} else {
			files = append(files, entry.Name)
		}
	}
	return files, folders
}

// A builtIn is one of a client's own skills or agents, which a user's of the same name replaces.
// width is what it takes of a listing's limit.
type builtIn struct {
	name          string
	tokens, width int
}

// markReplacements notes which entries take the place of the client's own, and returns those of its own that stay.
func markReplacements(entries []prompt.Entry, own []builtIn) []builtIn {
	return slices.DeleteFunc(slices.Clone(own), func(replaced builtIn) bool {
		at := slices.IndexFunc(entries, func(entry prompt.Entry) bool { return entry.Name == replaced.name })
		if at >= 0 {
			entries[at].Replaces = replaced.tokens
		}
		return at >= 0
	})
}

// firstSetting returns the value at keys in the first of the files that has one.
func firstSetting(files []*disk.File, keys ...string) gjson.Result {
	for _, file := range files {
		if value := file.Get(keys...); value.Exists() {
			return value
		}
	}
	return gjson.Result{}
}

// allSettings joins the lists of text that the files have at keys.
func allSettings(files []*disk.File, keys ...string) []string {
	var texts []string
	for _, file := range files {
		texts = append(texts, jsondoc.Strings(file.Get(keys...))...)
	}
	return texts
}
