package disk

import (
	"errors"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// A File is a config as it was read. There is one for each real file, however many paths and clients reach it.
type File struct {
	// Path is the path by which a client finds the file, and RealPath is that with links resolved.
	Path, RealPath string
	Source         []byte
	// JSON is nil for a file that is not JSON.
	JSON *jsondoc.Doc
	// Shared is true for a project's file that teammates get too.
	Shared bool

	parsed bool
	fault  *jsondoc.SyntaxError
	// root is the content as JSON, whatever the syntax. tomlLines holds the line of each TOML key, by KeyPath.
	root      gjson.Result
	tomlLines map[string]int
	// objects remembers the members of each object that was looked into, by KeyPath: a look scans all of it.
	objects map[string][]jsondoc.Member
}

// KeyPath joins keys into one text that differs for every list of them.
func KeyPath(keys []string) string { return strings.Join(append([]string{""}, keys...), "\x00") }

// Parse reads the content as TOML or as JSON. It must precede a look at the values, and only its first call does any work.
func (f *File) Parse(isTOML bool) *jsondoc.SyntaxError {
	if f.parsed {
		return f.fault
	}
	f.parsed, f.objects = true, map[string][]jsondoc.Member{}
	if isTOML {
		f.root, f.tomlLines, f.fault = parseTOML(f.Source)
		return f.fault
	}
	doc, err := jsondoc.Parse(f.Source)
	switch {
	case errors.As(err, &f.fault):
	case doc.Root.Exists() && !doc.Root.IsObject():
		f.fault = &jsondoc.SyntaxError{Line: doc.Line(doc.Root.Index), Problem: "the file must hold one JSON object"}
	default:
		f.JSON, f.root = doc, doc.Root
	}
	return f.fault
}

// Members lists the object at keys. A nil File is empty.
func (f *File) Members(keys ...string) []jsondoc.Member {
	if f == nil {
		return nil
	}
	members, known := f.objects[KeyPath(keys)]
	if !known {
		members = jsondoc.Members(f.Get(keys...))
		f.objects[KeyPath(keys)] = members
	}
	return members
}

// Get returns the value at keys, in which a number is a place in a list. A nil File is empty.
func (f *File) Get(keys ...string) gjson.Result {
	if f == nil {
		return gjson.Result{}
	}
	if len(keys) == 0 {
		return f.root
	}
	parent, key := keys[:len(keys)-1], keys[len(keys)-1]
	for _, member := range f.Members(parent...) {
		if member.Key.Str == key {
			return member.Value
		}
	}
	if at, err := strconv.Atoi(key); err == nil {
		if items := jsondoc.Items(f.Get(parent...)); 0 <= at && at < len(items) {
			return items[at]
		}
	}
	return gjson.Result{}
}

// Line returns the line of a key or value, which is at keys.
func (f *File) Line(at gjson.Result, keys ...string) int {
	if f.JSON != nil {
		return f.JSON.Line(at.Index)
	}
	for ; len(keys) > 0; keys = keys[:len(keys)-1] {
		if line := f.tomlLines[KeyPath(keys)]; line > 0 {
			return line
		}
	}
	return 1
}

// Place returns the path and the Line of a value. A nil File gives no place.
func (f *File) Place(at gjson.Result, keys ...string) (path string, line int) {
	if f == nil {
		return "", 0
	}
	return f.Path, f.Line(at, keys...)
}

// IsTOML reports whether the file at path is read as TOML. Any other is read as JSON.
func IsTOML(path string) bool { return strings.HasSuffix(strings.ToLower(path), ".toml") }
