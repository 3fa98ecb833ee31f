package lockfile

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/atomicfile"
	"mcpbudget/internal/jsondoc"
)

// Write leaves a lock that is already true untouched. It goes through a link only to a file that was read as a lock.
func (l *File) Write(path string) (written bool, err error) {
	content := l.Encode()
	if bytes.Equal(content, l.source) {
		return false, nil
	}
	mode := fs.FileMode(0o644)
	if l.source != nil {
		path, err = filepath.EvalSymlinks(path)
		if err != nil {
			return false, err
		}
		if info, err := os.Stat(path); err == nil {
			mode = info.Mode().Perm()
		}
	}
	if err := atomicfile.Write(path, content, mode); err != nil {
		return false, fmt.Errorf("write %s: %w", api.LockName, err)
	}
	return true, nil
}

// Encode sorts the lock and writes it with a line for each figure and each tool.
// It keeps the line ending of the bytes that were read, which git may have changed.
func (l *File) Encode() []byte {
	slices.SortFunc(l.Servers, func(a, b *Server) int {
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
		out = append(out, separator...)
		if value.IsObject() {
			out = append(jsondoc.AppendString(out, key.Str), ": "...)
		}
		out, separator = appendLines(out, member, depth+1), ","+next
		return true
	})
	return append(append(out, last...), value.Raw[len(value.Raw)-1])
}
