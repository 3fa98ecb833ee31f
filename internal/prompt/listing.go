package prompt

import (
	"cmp"
	"path/filepath"
	"sort"
	"strings"
	"unicode/utf8"

	"mcpbudget/internal/frontmatter"
)

// The notes on a part whose description is not sent whole.
const (
	DescriptionDropped = "description dropped"
	descriptionCut     = "description cut"
)

// An Entry is a skill, a command or an agent, as a listing has it.
type Entry struct {
	Kind       Kind
	Name, File string
	// Description is whole. Line is where the file has it.
	Description string
	Line        int
	// Alias is another name by which it can be run, or "".
	Alias string
	// Detail is whatever else the client's line about it holds, such as its tools.
	Detail string
	// Plugin is the plugin that it belongs to, or "".
	Plugin string
	// Replaces is what the client's own entry of this name costs, in tokens, if this one takes its place.
	Replaces int
}

// ReadEntry reads a skill, a command or an agent. It is named by its frontmatter or else by its path.
// front is nil if there is no such file.
func (b *Builder) ReadEntry(kind Kind, path string) (entry Entry, front *frontmatter.Doc) {
	text, found := b.Read(path)
	if !found {
		return entry, nil
	}
	front = frontmatter.Parse(text)
	description, _ := front.Field("description")
	return Entry{
		Kind: kind, Name: cmp.Or(Field(front, "name"), NameByPath(path)), File: path,
		Description: Field(front, "description"), Line: max(1, description.Line),
	}, front
}

// Field returns a value of the frontmatter as text, or "" for a list or a map.
func Field(front *frontmatter.Doc, key string) string {
	if value := front.Get(key); value.Kind == frontmatter.Scalar || value.Kind == frontmatter.Raw {
		return strings.TrimSpace(value.Text)
	}
	return ""
}

// NameByPath returns the name of a skill's folder, or that of any other file without its extension.
func NameByPath(path string) string {
	if filepath.Base(path) == SkillFile {
		return filepath.Base(filepath.Dir(path))
	}
	return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
}

// A Listing is how a client tells its model of skills, commands or agents.
type Listing struct {
	// Line returns an entry as it is sent, with as much of the description as is given.
	Line func(entry Entry, description string) string
	// MaxDescription is the length at which a description is cut, in characters, or 0.
	MaxDescription int
	// Cap is nil for a listing that has no limit.
	Cap *Cap
}

// A Cap is a limit on a whole listing.
type Cap struct {
	// Limit is in Unit, which is a singular noun, and Size measures a line in it. Reserved is taken by the client's own entries.
	Limit, Reserved int
	Unit            string
	Size            func(line string) int
	// Shortens is true for a client that cuts all descriptions to one length, and then leaves entries out.
	// Any other keeps every name, and each description that still fits.
	Shortens bool
	// Fix tells the user how to take an entry out of the listing, or to raise the limit.
	Fix string
}

// An Overflow is a listing that does not fit its cap.
type Overflow struct {
	Cap
	// File is that of the first entry that suffers. Needed is the size of the whole listing.
	File            string
	Needed, Entries int
	// These name the entries that lose all of their description, that lose some of it, and that are not listed.
	Bare, Shortened, Omitted []string
}

// AddListing adds a part for each entry that is listed.
func (b *Builder) AddListing(listing Listing, entries []Entry) {
	parts := make([]Part, len(entries))
	for i, entry := range entries {
		parts[i] = Part{Kind: entry.Kind, Name: entry.Name, File: entry.File, Entry: &entry, Shown: entry.Description}
		if entry.Replaces > 0 {
			parts[i].Note = "in place of the client's own"
		}
		if most := listing.MaxDescription; most > 0 && utf8.RuneCountInString(entry.Description) > most {
			parts[i].Shown, parts[i].Note, parts[i].TooLong = firstRunes(entry.Description, most-1)+"…", descriptionCut, true
		}
	}
	if listing.Cap != nil {
		parts = b.fit(listing, parts)
	}
	for _, part := range parts {
		part.Text = listing.Line(*part.Entry, part.Shown)
		b.Parts = append(b.Parts, part)
	}
}

// fit returns what is left of the parts under the listing's cap, and records what is lost.
func (b *Builder) fit(listing Listing, parts []Part) []Part {
	size := func(part Part, length int) int {
		return listing.Cap.Size(listing.Line(*part.Entry, firstRunes(part.Shown, length)))
	}
	total := func(length int) int {
		sum := listing.Cap.Reserved
		for _, part := range parts {
			sum += size(part, length)
		}
		return sum
	}
	overflow := Overflow{Cap: *listing.Cap, Needed: total(maxCounted), Entries: len(parts)}
	if overflow.Needed <= overflow.Limit || len(parts) == 0 {
		return parts
	}
	// Each entry starts with this many characters of its description.
	length, room := 0, overflow.Limit-total(0)
	if overflow.Shortens {
		length = sort.Search(cmp.Or(listing.MaxDescription, maxCounted), func(n int) bool { return total(n+1) > overflow.Limit })
		room = overflow.Limit - overflow.Reserved
	}
	var kept []Part
	for _, part := range parts {
		needs, shown := size(part, length), firstRunes(part.Shown, length)
		if !overflow.Shortens {
			needs, shown = size(part, maxCounted)-needs, part.Shown
		}
		fits := needs <= max(room, 0)
		if fits {
			room -= needs
		} else {
			shown = ""
		}
		if shown != part.Shown || !fits {
			overflow.File = cmp.Or(overflow.File, part.File)
		}
		switch {
		case !fits && overflow.Shortens:
			overflow.Omitted = append(overflow.Omitted, part.Name)
			continue
		case shown == part.Shown:
		case shown == "":
			overflow.Bare, part.Note = append(overflow.Bare, part.Name), DescriptionDropped
		default:
			overflow.Shortened, part.Note = append(overflow.Shortened, part.Name), descriptionCut
		}
		part.Shown = shown
		kept = append(kept, part)
	}
	if overflow.File != "" {
		b.Overflows = append(b.Overflows, overflow)
	}
	return kept
}

func firstRunes(text string, count int) string {
	if count >= len(text) {
		return text
	}
	for at := range text {
		count--
		if count < 0 {
			return text[:at]
		}
	}
	return text
}

// Distinct returns the first entry of each name.
func Distinct(entries []Entry) []Entry {
	var kept []Entry
	seen := map[string]bool{}
	for _, entry := range entries {
		if !seen[entry.Name] {
			seen[entry.Name], kept = true, append(kept, entry)
		}
	}
	return kept
}
