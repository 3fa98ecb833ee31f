package workspace

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
)

// maxFileSize is the size of the largest file that is read.
const maxFileSize = 256 << 20

// A disk is the file system with an overlay on top. It reads each file once, and is safe for concurrent use.
type disk struct {
	overlay map[string][]byte

	mu       sync.Mutex
	files    map[string]*File // by real path
	realDirs map[string]string
	// watched holds every path that was read, listed or looked for.
	watched map[string]bool
}

func newDisk(overlay map[string][]byte) *disk {
	return &disk{overlay: overlay, files: map[string]*File{}, realDirs: map[string]string{}, watched: map[string]bool{}}
}

func (d *disk) watch(path string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.watched[path] = true
}

func (d *disk) unwatch(path string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.watched, path)
}

func (d *disk) watchedPaths() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Sorted(maps.Keys(d.watched))
}

// realPath resolves the links in as much of path as exists.
func (d *disk) realPath(path string) string {
	if info, err := os.Lstat(path); err == nil && info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
		if target, err := filepath.EvalSymlinks(path); err == nil {
			return target
		}
	}
	if filepath.Dir(path) == path {
		return path
	}
	return filepath.Join(d.realDir(filepath.Dir(path)), filepath.Base(path))
}

// realDir is realPath for a folder, which is asked for many times.
func (d *disk) realDir(dir string) string {
	d.mu.Lock()
	resolved, known := d.realDirs[dir]
	d.mu.Unlock()
	if !known {
		resolved = d.realPath(dir)
		d.mu.Lock()
		d.realDirs[dir] = resolved
		d.mu.Unlock()
	}
	return resolved
}

func (d *disk) overlaid(path string) (content []byte, ok bool) {
	if len(d.overlay) > 0 {
		content, ok = d.overlay[d.realPath(path)]
	}
	return content, ok
}

func (d *disk) exists(path string) bool {
	if path == "" {
		return false
	}
	if content, ok := d.overlaid(path); ok {
		return content != nil
	}
	_, err := os.Stat(path)
	return err == nil
}

// open opens a regular file. It returns nil for one that is absent, and never waits, as opening a pipe would.
func open(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil, 0, nil
	case err != nil:
		return nil, 0, errors.Unwrap(err)
	case info.IsDir():
		return nil, 0, errors.New("it is a folder")
	case info.Mode()&fs.ModeCharDevice != 0:
		return nil, 0, nil // A link to the null device is a way to switch a file off.
	case !info.Mode().IsRegular():
		return nil, 0, errors.New("it is not a regular file")
	case info.Size() > maxFileSize:
		return nil, 0, fmt.Errorf("it is larger than %d MB", maxFileSize>>20)
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	return file, info.Size(), errors.Unwrap(err)
}

func (d *disk) content(path string) ([]byte, error) {
	if content, ok := d.overlaid(path); ok {
		return content, nil
	}
	file, size, err := open(path)
	if file == nil {
		return nil, err
	}
	defer file.Close()
	content := make([]byte, size)
	length, err := io.ReadFull(file, content)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil // The file shrank meanwhile.
	}
	return content[:length], err
}

// keep returns the one File for the real file at path, which has this content unless it is known already.
func (d *disk) keep(path string, content []byte) *File {
	file := &File{Path: path, RealPath: d.realPath(path), Source: content}
	d.mu.Lock()
	defer d.mu.Unlock()
	if known := d.files[file.RealPath]; known != nil {
		file = known
	}
	d.files[file.RealPath], d.files[path] = file, file
	return file
}

// ReadFile reads a file through the overlay, without parsing it. It returns nil for one that is absent, or for "".
// The error gives the cause without the path.
func (w *Workspace) ReadFile(path string) (*File, error) {
	if path == "" {
		return nil, nil
	}
	d := w.disk
	d.mu.Lock()
	d.watched[path] = true
	known := d.files[path]
	d.mu.Unlock()
	if known != nil {
		return known, nil
	}
	content, err := d.content(path)
	if content == nil || err != nil {
		return nil, err
	}
	return d.keep(path, content), nil
}

// Read returns each file that has been read so far, under every path that led to it and under its real one.
func (w *Workspace) Read() map[string]*File {
	w.disk.mu.Lock()
	defer w.disk.mu.Unlock()
	return maps.Clone(w.disk.files)
}

// RealPath resolves the links in as much of path as exists. It gives the keys of Options.Overlay.
func (w *Workspace) RealPath(path string) string { return w.disk.realPath(path) }

// A DirEntry is one name in a folder. IsDir is true for a link to a folder too.
type DirEntry struct {
	Name  string
	IsDir bool
}

// ReadDir lists a folder through the overlay, sorted by name. One that cannot be listed is empty.
func (w *Workspace) ReadDir(dir string) []DirEntry {
	if dir == "" {
		return nil
	}
	w.disk.watch(dir)
	isDir := map[string]bool{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		isDir[entry.Name()] = entry.IsDir()
		if entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			info, err := os.Stat(filepath.Join(dir, entry.Name()))
			isDir[entry.Name()] = err == nil && info.IsDir()
		}
	}
	if len(w.disk.overlay) > 0 {
		w.disk.overlayNames(dir, isDir)
	}
	var listing []DirEntry
	for _, name := range slices.Sorted(maps.Keys(isDir)) {
		listing = append(listing, DirEntry{name, isDir[name]})
	}
	return listing
}

// overlayNames adds to a folder's listing what the overlay creates in it, and takes out what it removes.
func (d *disk) overlayNames(dir string, isDir map[string]bool) {
	const separator = string(filepath.Separator)
	prefix := strings.TrimSuffix(d.realDir(dir), separator) + separator
	for path, content := range d.overlay {
		rest, inside := strings.CutPrefix(path, prefix)
		if !inside {
			continue
		}
		if name, _, deeper := strings.Cut(rest, separator); content != nil {
			isDir[name] = deeper
		} else if !deeper {
			delete(isDir, name)
		}
	}
}
