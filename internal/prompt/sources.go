package prompt

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/plain"
)

// A Source is a place from which a client's documentation says that it loads something.
type Source struct {
	Kind Kind
	// Path has slashes, and starts from each of the project's folders, unless it is absolute or starts with ~/.
	// It is a folder for skills, or if Suffix is set. Otherwise it is one file, or a glob if it holds a star.
	Path string
	// Suffix ends the names of the files that are loaded from the folder, at any depth.
	Suffix string
	// Unless holds paths like Path. If one of them exists, the client loads that in place of this.
	Unless []string
	// If tells by its frontmatter whether a file is in every request. Nil accepts all.
	If func(front *frontmatter.Doc) bool
	// MaxBytes is the size at which the client cuts a file, or 0.
	MaxBytes int
	// Imports is true when the client follows @path.
	Imports bool
	// Borrowed is true for a place that other clients read too, which is no sign that anyone uses this one.
	Borrowed bool
}

// Sources describes a client whose requests have not been measured, so its figure is an estimate.
// Of two skills or agents with one name, the earlier is listed.
type Sources []Source

// Is returns a Source.If that accepts a file whose key has one of these values. "" stands for a missing key.
func Is(key string, values ...string) func(*frontmatter.Doc) bool {
	return func(front *frontmatter.Doc) bool {
		found := front.Get(key).Strings()
		if len(found) == 0 {
			found = []string{""}
		}
		return slices.ContainsFunc(found, func(value string) bool { return slices.Contains(values, strings.TrimSpace(value)) })
	}
}

// usualImportDepth is what the clients that document their imports follow.
const usualImportDepth = 5

// InUse reports whether there is a file in a source that is not borrowed.
func (sources Sources) InUse(b *Builder) bool {
	return slices.ContainsFunc(sources, func(source Source) bool { return !source.Borrowed && slices.ContainsFunc(source.files(b), b.Exists) })
}

// Load adds what the sources hold.
func (sources Sources) Load(b *Builder) {
	entries := map[Kind][]Entry{}
	for _, source := range sources {
		for _, path := range source.files(b) {
			entry, front := b.ReadEntry(source.Kind, path)
			if front == nil || (source.If != nil && !source.If(front)) {
				continue
			}
			if !source.Kind.Listed() {
				b.AddText(source.Kind, path, source.style())
			} else if entry.Description != "" && Field(front, "disable-model-invocation") != "true" {
				entries[source.Kind] = append(entries[source.Kind], entry)
			}
		}
	}
	listing := Listing{Line: func(entry Entry, description string) string {
		return fmt.Sprintf("- %s: %s (%s)\n", entry.Name, description, b.nameOf(entry.File))
	}}
	for _, kind := range []Kind{Skill, Command, Agent} {
		b.AddListing(listing, Distinct(entries[kind]))
	}
	b.Estimate = true
}

func (s Source) files(b *Builder) []string {
	for _, other := range s.Unless {
		if slices.ContainsFunc(b.places(other), b.Exists) {
			return nil
		}
	}
	var files []string
	for _, place := range b.places(s.Path) {
		switch {
		case s.Kind == Skill:
			files = append(files, b.Skills(place, AnyDepth)...)
		case s.Suffix != "":
			files = append(files, b.Find(place, s.Suffix, AnyDepth)...)
		case strings.Contains(s.Path, "*"):
			files = append(files, b.glob(place)...)
		case !b.isFolder(place):
			files = append(files, place)
		}
	}
	return files
}

func (s Source) style() Style {
	style := Style{Clean: WithoutFrontmatter, Label: func(_, text string) string { return text + "\n\n" }}
	if s.MaxBytes > 0 {
		style.Cut = func(text string) string { return text[:min(len(text), s.MaxBytes)] }
		style.Limit = plain.Count(s.MaxBytes, "byte")
	}
	if s.Imports {
		style.Imports = Imports{Find: MarkdownImports, Depth: usualImportDepth}
	}
	return style
}

// places returns where a Source's path may be.
func (b *Builder) places(path string) []string {
	bases := b.Folders
	if strings.HasPrefix(path, "~/") {
		bases = []string{b.Home}
	}
	var places []string
	for _, base := range bases {
		place, personal := b.resolve(base, path)
		if base != "" && (!personal || !b.Portable) {
			places = lists.AppendNew(places, place)
		}
	}
	return places
}

// glob returns the files that match a path in which * stands for part of a name, and ** for any folders.
func (b *Builder) glob(pattern string) []string {
	fixed, _, _ := strings.Cut(pattern, "*")
	top := filepath.Dir(fixed)
	rest := filepath.ToSlash(pattern[len(top):])
	depth := strings.Count(rest, "/") - 1
	if strings.Contains(rest, "**") {
		depth = AnyDepth
	}
	expression, err := regexp.Compile("^" + strings.NewReplacer(`\*\*/`, "(.*/)?", `\*\*`, ".*", `\*`, "[^/]*").Replace(regexp.QuoteMeta(rest)) + "$")
	return slices.DeleteFunc(b.Find(top, "", depth), func(path string) bool {
		return err != nil || !expression.MatchString(filepath.ToSlash(path[len(top):]))
	})
}

// isFolder is for a name that is one file in a client's older releases, and a folder of them in newer ones.
func (b *Builder) isFolder(path string) bool {
	_, folders := b.Files.Names(filepath.Dir(path))
	return slices.Contains(folders, filepath.Base(path))
}
