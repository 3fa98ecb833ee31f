package catalog

import (
	"crypto/sha256"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/proctree"
)

const (
	// maxAge is how long a catalog is trusted. A package that is named with @latest changes without any sign.
	maxAge = 24 * time.Hour
	// maxComparedBytes is the size up to which a file is compared with its twin in another worktree.
	maxComparedBytes = 4 << 20
)

// A Doubt is a reason to list a server again although it has a catalog. It is "" when there is none.
type Doubt string

// The doubts, weightiest first.
const (
	OtherProject Doubt = "from another project"
	FileChanged  Doubt = "its files have changed"
	Empty        Doubt = "empty"
	Old          Doubt = "over a day old"
)

// Doubt says why the catalog that Load returned may no longer be what the server offers.
func (e Entry) Doubt(c *Catalog) Doubt {
	switch {
	case c.project != "" && c.project != e.project:
		return OtherProject
	case slices.ContainsFunc(c.files, func(file fileStamp) bool { return file.changed(e.spec.Dir) }):
		return FileChanged
	case c.empty():
		return Empty
	case time.Since(c.Learned).Abs() > maxAge:
		return Old
	}
	return ""
}

// empty reports whether there are no tools, unless the server is one that only has prompts or resources.
func (c *Catalog) empty() bool {
	others := len(c.Prompts) + len(c.Resources) + len(c.Templates)
	return len(c.Tools) == 0 && (c.Declares("tools") || others == 0)
}

// A fileStamp is the state of a file on a server's command line when the server was listed.
type fileStamp struct {
	// name is as on the command line, so it may be relative to the working folder. path is where it led.
	name, path string
	// modified is in Unix nanoseconds.
	size, modified int64
	// sum digests the content of a small file that has a relative name, and is otherwise "".
	sum string
}

// stampFiles stamps the program and each argument that names a file.
func stampFiles(spec launch.Spec) []fileStamp {
	if spec.Remote() {
		return nil
	}
	program := spec.Command
	if filepath.Base(program) == program {
		program, _ = proctree.LookPath(spec)
	}
	var stamps []fileStamp
	for _, name := range append(operands(spec.Args), program) {
		stamp, ok := stampFile(spec.Dir, name)
		if !ok {
			continue
		}
		if !filepath.IsAbs(name) {
			stamp.sum = stamp.digest()
		}
		stamps = append(stamps, stamp)
	}
	return stamps
}

// stampFile leaves out the sum. It returns false unless name is that of a regular file.
func stampFile(dir, name string) (fileStamp, bool) {
	path := name
	if !filepath.IsAbs(name) {
		path = filepath.Join(realPath(dir), name)
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return fileStamp{}, false
	}
	return fileStamp{name: name, path: path, size: info.Size(), modified: info.ModTime().UnixNano()}, true
}

func (f fileStamp) digest() string {
	if f.size > maxComparedBytes {
		return ""
	}
	content, err := os.ReadFile(f.path)
	if err != nil {
		return ""
	}
	sum := sha256.Sum256(content)
	return string(sum[:])
}

// changed reports whether a server that starts in dir would find another file under the name.
func (f fileStamp) changed(dir string) bool {
	now, ok := stampFile(dir, f.name)
	switch {
	case !ok || now.size != f.size:
		return true
	case now.path == f.path:
		return now.modified != f.modified
	}
	// Each worktree has its own copy, with the time of its checkout.
	return f.sum == "" || now.digest() != f.sum
}
