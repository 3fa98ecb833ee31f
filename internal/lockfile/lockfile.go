// Package lockfile is the format of mcpbudget.lock: reading, writing and comparing its records, and their digests.
//
// What a server costs depends on its definitions, which only starting it can tell, and on which of them the client
// is shown, which the project's files decide: the mode, pins, filters, rules, hooks, agents and hub. A view is a
// digest of the second. The proxy's own code works it out from a skeleton, which is a catalog with the tools' names
// and hints but no text. So a figure that was recorded for the same view is exact, whatever else was edited.
package lockfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/tidwall/gjson"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/launch"
)

const (
	lockVersion  = 1
	maxLockBytes = 64 << 20
)

// A File is the content of a lock. It holds no totals, which any two branches would conflict on.
type File struct {
	Version  int       `json:"version"`
	Encoding string    `json:"encoding"`
	Servers  []*Server `json:"servers"`

	// source holds the bytes that were read.
	source []byte
}

// New returns an empty lock that is to replace old, which may be nil.
func New(encoding string, old *File) *File {
	lock := &File{Version: lockVersion, Encoding: encoding, Servers: []*Server{}}
	if old != nil {
		lock.source = old.source
	}
	return lock
}

// Source returns the bytes that the lock was read from.
func (l *File) Source() []byte { return l.source }

// A Server is one entry as one client sees it. It has either an Estimate or everything after that.
type Server struct {
	Name   string `json:"name"`
	Client string `json:"client"`
	// Digest is that of the entry without our proxy; see EntryDigest.
	Digest   string   `json:"digest"`
	Mode     api.Mode `json:"mode"`
	Estimate int      `json:"estimate,omitempty"`

	Tokens int `json:"tokens,omitempty"`
	// Current is the entry as it stood. The others are the same without our proxy, and in each of its modes.
	Current      Cost   `json:"current,omitzero"`
	Direct       Cost   `json:"direct,omitzero"`
	Outline      Cost   `json:"outline,omitzero"`
	Names        Cost   `json:"names,omitzero"`
	ToolSearch   Cost   `json:"lazy,omitzero"`
	Instructions Text   `json:"instructions,omitzero"`
	Tools        []Tool `json:"tools,omitempty"`
}

// A Cost is what a server costs for as long as its client is shown the same things; see View.
type Cost struct {
	api.Figures
	// View also takes in Loaded, so that a figure changed by hand or by a bad merge holds for no view.
	View string `json:"view"`
}

// CostAt returns the record of what a view costs.
func CostAt(view string, figures api.Figures) Cost {
	return Cost{figures, digestOf(view, strconv.Itoa(figures.Loaded))}
}

// A Text stands for something that a server tells the model.
type Text struct {
	Tokens int    `json:"tokens"`
	Digest string `json:"digest"`
}

// A Tool also holds the hints by which tool search treats the tool. A change in them is drift.
type Tool struct {
	Name string `json:"name"`
	Text
	ReadOnly    bool `json:"readOnly,omitempty"`
	Destructive bool `json:"destructive,omitempty"`
	// Interactive is true when the tool's _meta keeps it listed.
	Interactive bool `json:"interactive,omitempty"`
	// Marked is true when another of its fields keeps it listed. That is no drift, since older locks do not have it.
	Marked bool `json:"marked,omitempty"`
}

// Estimated reports whether the record holds an estimate in place of a measurement.
func (s *Server) Estimated() bool { return s.Estimate > 0 }

// Figures returns what the server cost as its entry stood.
func (s *Server) Figures() api.Figures {
	if s.Estimated() {
		return api.Figures{Loaded: s.Estimate}
	}
	return s.Current.Figures
}

// InMode returns the place of the cost in one of the proxy's modes.
func (s *Server) InMode(mode launch.Mode) *Cost {
	switch mode {
	case launch.Outline:
		return &s.Outline
	case launch.Names:
		return &s.Names
	case launch.ToolSearch:
		return &s.ToolSearch
	}
	return &s.Direct
}

// CostOf returns the recorded cost of a view.
func (s *Server) CostOf(view string) (Cost, bool) {
	for _, cost := range []Cost{s.Current, s.Direct, s.Outline, s.Names, s.ToolSearch} {
		if cost.View == CostAt(view, cost.Figures).View {
			return cost, true
		}
	}
	return Cost{}, false
}

// A Key identifies a server in a lock.
type Key struct{ Client, Name string }

// Key returns what identifies the record.
func (s *Server) Key() Key { return Key{s.Client, s.Name} }

// Index returns the records by key. It also works on a nil lock.
func (l *File) Index() map[Key]*Server {
	index := map[Key]*Server{}
	if l != nil {
		for _, server := range l.Servers {
			index[server.Key()] = server
		}
	}
	return index
}

// Lines returns where each server's record starts.
func (l *File) Lines() map[Key]int {
	lines, line, counted := map[Key]int{}, 1, 0
	for _, record := range gjson.GetBytes(l.source, "servers").ForEach {
		line += bytes.Count(l.source[counted:record.Index], []byte("\n"))
		lines[Key{record.Get("client").Str, record.Get("name").Str}], counted = line, record.Index
	}
	return lines
}

// Read returns nil when the project has no lock.
func Read(root, encoding string) (*File, error) {
	path := filepath.Join(root, api.LockName)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxLockBytes:
		return nil, fmt.Errorf("%s is not an ordinary file of at most 64 MiB; remove it and run `mcpbudget lock`", api.LockName)
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	lock, err := Parse(source, encoding)
	if bad, ok := errors.AsType[*lockError](err); ok {
		return nil, fmt.Errorf("%s:%d: the lock %s; %s", api.LockName, bad.line, bad.problem, bad.fix)
	}
	return lock, err
}

// A lockError says why a lock cannot be used.
type lockError struct {
	line         int
	problem, fix string
}

func (e *lockError) Error() string { return e.problem }

const lockAgain = "run `mcpbudget lock` to write it again"

// Parse refuses a lock that was counted in another encoding. Its error goes on from the words "the lock".
func Parse(source []byte, encoding string) (*File, error) {
	text := bytes.TrimPrefix(source, []byte("\ufeff"))
	lock := &File{source: source}
	err := json.Unmarshal(text, lock)
	lineOf := func(offset int) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	keyLine := func(key string) int { return lineOf(gjson.GetBytes(text, key).Index) }
	syntax, malformed := errors.AsType[*json.SyntaxError](err)
	switch {
	case malformed && bytes.Contains(source, []byte("<<<<<<<")):
		return nil, &lockError{lineOf(bytes.Index(text, []byte("<<<<<<<"))), "has merge-conflict markers", "resolve the configs, then " + lockAgain}
	case malformed:
		return nil, &lockError{lineOf(max(int(syntax.Offset)-1, 0)), "is not JSON in UTF-8: " + syntax.Error(), lockAgain}
	case lock.Version > lockVersion:
		problem := fmt.Sprintf("has version %d, which is newer than this mcpbudget reads", lock.Version)
		return nil, &lockError{keyLine("version"), problem, "upgrade mcpbudget, or " + lockAgain}
	case err != nil || lock.Version != lockVersion || lock.Encoding == "" || lock.Servers == nil:
		return nil, &lockError{1, "is not in the form that mcpbudget writes", lockAgain}
	case lock.Encoding != encoding:
		problem := fmt.Sprintf("was counted in the encoding %.40q, not %q", lock.Encoding, encoding)
		return nil, &lockError{keyLine("encoding"), problem, `set "encoding" in .mcpbudget.json to the one you want, and ` + lockAgain}
	}
	seen := map[Key]bool{}
	for at, server := range lock.Servers {
		if server == nil || seen[server.Key()] || !server.whole() {
			return nil, &lockError{keyLine(fmt.Sprint("servers.", at)), "has a damaged or repeated server", lockAgain}
		}
		seen[server.Key()] = true
	}
	return lock, nil
}

func (s *Server) whole() bool {
	return s.Client != "" && s.Digest != "" && (s.Estimated() || s.Current.View != "")
}
