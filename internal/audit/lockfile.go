package audit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
)

const (
	lockVersion  = 1
	maxLockBytes = 64 << 20
)

// A lockFile is the content of a lock. It holds no totals, which any two branches would conflict on.
type lockFile struct {
	Version  int             `json:"version"`
	Encoding string          `json:"encoding"`
	Servers  []*lockedServer `json:"servers"`

	// source holds the bytes that were read.
	source []byte
}

// A lockedServer is one entry as one client sees it. It has either an Estimate or everything after that.
type lockedServer struct {
	Name   string `json:"name"`
	Client string `json:"client"`
	// Digest is that of the entry without our proxy; see entryDigest.
	Digest   string   `json:"digest"`
	Mode     api.Mode `json:"mode"`
	Estimate int      `json:"estimate,omitempty"`

	Tokens int `json:"tokens,omitempty"`
	// Current is the entry as it stood. The others are the same without our proxy, and in each of its modes.
	Current      lockedCost   `json:"current,omitzero"`
	Direct       lockedCost   `json:"direct,omitzero"`
	Outline      lockedCost   `json:"outline,omitzero"`
	Names        lockedCost   `json:"names,omitzero"`
	ToolSearch   lockedCost   `json:"lazy,omitzero"`
	Instructions lockedText   `json:"instructions,omitzero"`
	Tools        []lockedTool `json:"tools,omitempty"`
}

// A lockedCost is what a server costs for as long as its client is shown the same things; see viewOf.
type lockedCost struct {
	Figures
	// View also takes in Loaded, so that a figure changed by hand or by a bad merge holds for no view.
	View string `json:"view"`
}

func costAt(view string, figures Figures) lockedCost {
	return lockedCost{figures, digestOf(view, strconv.Itoa(figures.Loaded))}
}

// A lockedText stands for something that a server tells the model.
type lockedText struct {
	Tokens int    `json:"tokens"`
	Digest string `json:"digest"`
}

// A lockedTool also holds the hints by which tool search treats the tool. A change in them is drift.
type lockedTool struct {
	Name string `json:"name"`
	lockedText
	ReadOnly    bool `json:"readOnly,omitempty"`
	Destructive bool `json:"destructive,omitempty"`
	// Interactive is true when the tool's _meta keeps it listed.
	Interactive bool `json:"interactive,omitempty"`
	// Marked is true when another of its fields keeps it listed. That is no drift, since older locks do not have it.
	Marked bool `json:"marked,omitempty"`
}

func (s *lockedServer) estimated() bool { return s.Estimate > 0 }

func (s *lockedServer) figures() Figures {
	if s.estimated() {
		return Figures{Loaded: s.Estimate}
	}
	return s.Current.Figures
}

// inMode returns the place of the cost in one of the proxy's modes.
func (s *lockedServer) inMode(mode launch.Mode) *lockedCost {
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

// costOf returns the recorded cost of a view.
func (s *lockedServer) costOf(view string) (lockedCost, bool) {
	for _, cost := range []lockedCost{s.Current, s.Direct, s.Outline, s.Names, s.ToolSearch} {
		if cost.View == costAt(view, cost.Figures).View {
			return cost, true
		}
	}
	return lockedCost{}, false
}

// A lockKey identifies a server in a lock.
type lockKey struct{ client, name string }

func (s *lockedServer) key() lockKey { return lockKey{s.Client, s.Name} }

// index also works on a nil lock.
func (l *lockFile) index() map[lockKey]*lockedServer {
	index := map[lockKey]*lockedServer{}
	if l != nil {
		for _, server := range l.Servers {
			index[server.key()] = server
		}
	}
	return index
}

// lines returns where each server's record starts.
func (l *lockFile) lines() map[lockKey]int {
	lines, line, counted := map[lockKey]int{}, 1, 0
	for _, record := range gjson.GetBytes(l.source, "servers").ForEach {
		line += bytes.Count(l.source[counted:record.Index], []byte("\n"))
		lines[lockKey{record.Get("client").Str, record.Get("name").Str}], counted = line, record.Index
	}
	return lines
}

// readLock returns nil when the project has no lock.
func readLock(root, encoding string) (*lockFile, error) {
	path := filepath.Join(root, LockName)
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() || info.Size() > maxLockBytes:
		return nil, fmt.Errorf("%s is not an ordinary file of at most 64 MiB; remove it and run `mcpbudget lock`", LockName)
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	lock, err := parseLock(source, encoding)
	if bad, ok := errors.AsType[*lockError](err); ok {
		return nil, fmt.Errorf("%s:%d: the lock %s; %s", LockName, bad.line, bad.problem, bad.fix)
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

func parseLock(source []byte, encoding string) (*lockFile, error) {
	text := bytes.TrimPrefix(source, []byte("\ufeff"))
	lock := &lockFile{source: source}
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
	seen := map[lockKey]bool{}
	for at, server := range lock.Servers {
		if server == nil || seen[server.key()] || !server.whole() {
			return nil, &lockError{keyLine(fmt.Sprint("servers.", at)), "has a damaged or repeated server", lockAgain}
		}
		seen[server.key()] = true
	}
	return lock, nil
}

func (s *lockedServer) whole() bool {
	return s.Client != "" && s.Digest != "" && (s.estimated() || s.Current.View != "")
}

// encode sorts the lock and writes it with a line for each figure and each tool.
// It keeps the line ending of the bytes that were read, which git may have changed.
func (l *lockFile) encode() []byte {
	slices.SortFunc(l.Servers, func(a, b *lockedServer) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Client, b.Client))
	})
	compact, _ := json.Marshal(l) // It holds only strings, numbers and booleans.
	out := append(appendLines(nil, gjson.ParseBytes(compact), 0), '\n')
	if bytes.Contains(l.source, []byte("\r\n")) {
		return bytes.ReplaceAll(out, []byte("\n"), []byte("\r\n"))
	}
	return out
}

// appendLines gives a line to each member of the lock, of a server and of a list. Any other object stays on one line.
func appendLines(out []byte, value gjson.Result, depth int) []byte {
	const serverDepth = 2
	if value.Type != gjson.JSON || len(value.Raw) == len("[]") {
		return append(out, value.Raw...)
	}
	first, next, last := "", " ", ""
	if value.IsArray() || depth <= serverDepth {
		last = "\n" + strings.Repeat("  ", depth)
		first, next = last+"  ", last+"  "
	}
	separator := value.Raw[:1] + first
	value.ForEach(func(key, member gjson.Result) bool {
		if out = append(out, separator...); value.IsObject() {
			out = append(jsondoc.AppendString(out, key.Str), ": "...)
		}
		out, separator = appendLines(out, member, depth+1), ","+next
		return true
	})
	return append(append(out, last...), value.Raw[len(value.Raw)-1])
}
