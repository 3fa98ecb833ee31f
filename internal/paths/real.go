package paths

import (
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Real resolves the links in as much of path as exists.
func Real(path string) string { return new(Resolver).RealPath(filepath.Clean(path)) }

// A Resolver is Real for many paths: it remembers the folders that it has resolved. It is safe for concurrent use.
type Resolver struct {
	mu       sync.Mutex
	realDirs map[string]string
}

// RealPath resolves the links in as much of path as exists.
func (r *Resolver) RealPath(path string) string {
	if info, err := os.Lstat(path); err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return target
		}
	}
	if filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(r.RealDir(filepath.Dir(path)), filepath.Base(path))
}

// RealDir is RealPath for a folder, which is asked for many times.
func (r *Resolver) RealDir(dir string) string {
	r.mu.Lock()
	resolved, known := r.realDirs[dir]
	r.mu.Unlock()
	if !known {
		resolved = r.RealPath(dir)
		r.mu.Lock()
		if r.realDirs == nil {
			r.realDirs = map[string]string{}
		}
		r.realDirs[dir] = resolved
		r.mu.Unlock()
	}
	return resolved
}
