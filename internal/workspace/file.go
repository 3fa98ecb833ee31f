package workspace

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
	// root is the content as JSON, whatever the syntax. tomlLines holds the line of each TOML key, by keyPath.
	root      gjson.Result
	tomlLines map[string]int
	// objects remembers the members of each object that was looked into, by keyPath: a look scans all of it.
	objects map[string][]jsondoc.Member
}

func keyPath(keys []string) string { return strings.Join(append([]string{""}, keys...), "\x00") }

func (f *File) parse(isTOML bool) *jsondoc.SyntaxError {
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

// members lists the object at keys. A nil File is empty.
func (f *File) members(keys ...string) []jsondoc.Member {
	if f == nil {
		return nil
	}
	members, known := f.objects[keyPath(keys)]
	if !known {
		members = jsondoc.Members(f.get(keys...))
		f.objects[keyPath(keys)] = members
	}
	return members
}

// get returns the value at keys, in which a number is a place in a list. A nil File is empty.
func (f *File) get(keys ...string) gjson.Result {
	if f == nil {
		return gjson.Result{}
	}
	if len(keys) == 0 {
		return f.root
	}
	parent, key := keys[:len(keys)-1], keys[len(keys)-1]
	for _, member := range f.members(parent...) {
		if member.Key.Str == key {
			return member.Value
		}
	}
	if at, err := strconv.Atoi(key); err == nil {
		if items := jsondoc.Items(f.get(parent...)); 0 <= at && at < len(items) {
			return items[at]
		}
	}
	return gjson.Result{}
}

// line returns the line of a key or value, which is at keys.
func (f *File) line(at gjson.Result, keys ...string) int {
	if f.JSON != nil {
		return f.JSON.Line(at.Index)
	}
	for ; len(keys) > 0; keys = keys[:len(keys)-1] {
		if line := f.tomlLines[keyPath(keys)]; line > 0 {
			return line
		}
	}
	return 1
}

// IsTOML reports whether the file at path is read as TOML. Any other is read as JSON.
func IsTOML(path string) bool { return strings.HasSuffix(strings.ToLower(path), ".toml") }

// parseFile reads a JSON or TOML file. It returns neither a File nor a Problem for one that is absent.
func (w *Workspace) parseFile(path string) (*File, *Problem) {
	file, err := w.ReadFile(path)
	if err != nil {
		return nil, &Problem{Rule: UnreadableConfig, File: path, Message: "cannot read the file: " + err.Error(),
			Fix: "make it a readable file, or remove it"}
	}
	if file == nil {
		return nil, nil
	}
	if fault := file.parse(IsTOML(path)); fault != nil {
		fix := "correct that line, or restore the file from a backup"
		if strings.Contains(fault.Problem, "UTF-8") {
			fix = "save it as UTF-8"
		}
		return nil, &Problem{Rule: UnreadableConfig, File: path, Line: fault.Line, Message: fault.Problem, Fix: fix}
	}
	return file, nil
}

// config reads a file that may define servers. It is nil if absent or unreadable.
func (w *Workspace) config(client *Client, path string) *File {
	file, problem := w.parseFile(path)
	if problem != nil {
		problem.Client, problem.Fatal = client.ID, true
		w.report(*problem)
	}
	return file
}

// settings reads a file of rules or switches. An unreadable one may hold any rule: unknown then stands for them.
func (w *Workspace) settings(client *Client, path string) (file *File, unknown []ruleFinder) {
	file, problem := w.parseFile(path)
	if problem == nil {
		return file, nil
	}
	rule := unknownRule(problem.Message).at(path, problem.Line)
	problem.Client = client.ID
	problem.Message += ", so its rules are unknown and no tool can be hidden"
	w.report(*problem)
	return nil, []ruleFinder{rule}
}
