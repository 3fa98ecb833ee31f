// Package disk reads files through an overlay of planned edits, and gives JSON and TOML one shape, with line numbers.
package disk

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

	"mcpbudget/internal/paths"
)

// maxFileSize is the size of the largest file that is read.
const maxFileSize = 256 << 20

// A Disk is the file system with an overlay on top. It reads each file once, and is safe for concurrent use.
type Disk struct {
	paths.Resolver
	overlay map[string][]byte
	// hidden tells the paths at which there is taken to be no file. It may be nil.
	hidden func(path string) bool

	mu    sync.Mutex
	files map[string]*File
}

// New returns a Disk. The overlay stands in for the files at its keys, which are real paths; nil bytes mean that a file is gone.
func New(overlay map[string][]byte) *Disk { return &Disk{overlay: overlay, files: map[string]*File{}} }

// Without returns a Disk that has no file at a hidden path, nor at one that leads there.
func Without(hidden func(path string) bool) *Disk {
	d := New(nil)
	d.hidden = hidden
	return d
}

// inlinePrefix starts the made-up path of text that is in no file.
const inlinePrefix = "\x00"

// Inline returns a made-up path by which ReadFile finds content. Its File has no Path.
func (d *Disk) Inline(content []byte) string {
	d.mu.Lock()
	defer d.mu.Unlock()
	path := fmt.Sprint(inlinePrefix, len(d.files))
	d.files[path] = &File{RealPath: path, Source: content}
	return path
}

// IsInline reports whether Inline made up path.
func IsInline(path string) bool { return strings.HasPrefix(path, inlinePrefix) }

func (d *Disk) overlaid(path string) (content []byte, ok bool) {
	if d.hidden != nil && (d.hidden(path) || d.hidden(d.RealPath(path))) {
		return nil, true
	}
	if len(d.overlay) > 0 {
		content, ok = d.overlay[d.RealPath(path)]
	}
	return content, ok
}

// Exists reports whether there is a file or a folder at path.
func (d *Disk) Exists(path string) bool {
	if path == "" {
		return false
	}
	if content, ok := d.overlaid(path); ok {
		return content != nil
	}
	_, err := os.Stat(path)
	return err == nil
}

// Open opens a regular file. It returns nil for one that is absent, and never waits, as opening a pipe would.
func Open(path string) (*os.File, int64, error) {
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

// Content reads a file through the overlay, without remembering it. It is nil for one that is absent.
func (d *Disk) Content(path string) ([]byte, error) {
	if content, ok := d.overlaid(path); ok {
		return content, nil
	}
	file, size, err := Open(path)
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

// Keep returns the one File for the real file at path, which has this content unless it is known already.
func (d *Disk) Keep(path string, content []byte) *File {
	file := &File{Path: path, RealPath: d.RealPath(path), Source: content}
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
func (d *Disk) ReadFile(path string) (*File, error) {
	if path == "" {
		return nil, nil
	}
	d.mu.Lock()
	known := d.files[path]
	d.mu.Unlock()
	if known != nil {
		return known, nil
	}
	content, err := d.Content(path)
	if content == nil || err != nil {
		return nil, err
	}
	return d.Keep(path, content), nil
}

// Read returns each file that has been read so far, under every path that led to it and under its real one.
func (d *Disk) Read() map[string]*File {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.files)
}

// A DirEntry is one name in a folder. IsDir is true for a link to a folder too.
type DirEntry struct {
	Name  string
	IsDir bool
}

// ReadDir lists a folder through the overlay, sorted by name. One that cannot be listed is empty.
func (d *Disk) ReadDir(dir string) []DirEntry {
	if dir == "" {
		return nil
	}
	isDir := map[string]bool{}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		isDir[entry.Name()] = entry.IsDir()
		if entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) != 0 {
			info, err := os.Stat(filepath.Join(dir, entry.Name()))
			isDir[entry.Name()] = err == nil && info.IsDir()
		}
	}
	if len(d.overlay) > 0 {
		d.overlayNames(dir, isDir)
	}
	var listing []DirEntry
	for _, name := range slices.Sorted(maps.Keys(isDir)) {
		listing = append(listing, DirEntry{name, isDir[name]})
	}
	return listing
}

// overlayNames adds to a folder's listing what the overlay creates in it, and takes out what it removes.
func (d *Disk) overlayNames(dir string, isDir map[string]bool) {
	const separator = string(filepath.Separator)
	prefix := strings.TrimSuffix(d.RealDir(dir), separator) + separator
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
