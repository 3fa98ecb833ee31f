package prompt

import (
	"bytes"
	"errors"
	"path/filepath"
	"strings"

	"mcpbudget/internal/paths"
)

// The limits on what is looked at, for each client.
const (
	// maxCounted is how much of one file is given to the tokenizer, in bytes. The rest is taken as bytesPerToken.
	maxCounted    = 4 << 20
	bytesPerToken = 4
	// maxFolders is the number of folders that are entered below one folder of rules, skills, commands or agents.
	maxFolders = 5000
	maxImports = 2000
	// maxImported is the size of all imports together, in bytes. A client that loads a file at each mention multiplies it.
	maxImported = 32 << 20
	maxFlaws    = 200
)

// AnyDepth is a depth for Find and Skills that only the limit on folders ends.
const AnyDepth = maxFolders

// SkillFile makes its folder a skill.
const SkillFile = "SKILL.md"

// Files is the disk, or a commit that stands in for it.
type Files interface {
	// Content returns a file's bytes, or nil if it is absent. The error gives the cause without the path.
	Content(path string) ([]byte, error)
	// Names returns the names in a folder, sorted. One that cannot be listed is empty.
	Names(dir string) (files, folders []string)
	// RealPath resolves the links in as much of path as exists.
	RealPath(path string) string
}

var errBinary = errors.New("it is not text")

// Read returns a file's text, without a byte order mark and with LF line ends. It reports a file that cannot be read.
func (b *Builder) Read(path string) (text string, found bool) {
	text, found, err := b.read(path)
	if err != nil {
		b.report(Flaw{Uncounted, path, 1, b.nameOf(path) + " is not counted: " + err.Error(), "make it a readable file in UTF-8, or remove it"})
	}
	return text, found
}

func (b *Builder) read(path string) (text string, found bool, err error) {
	if text, known := b.texts[path]; known || !b.mayRead(path) {
		return text, known, nil
	}
	content, err := b.Files.Content(path)
	if content == nil || err != nil {
		return "", false, err
	}
	if bytes.IndexByte(content, 0) >= 0 {
		return "", false, errBinary
	}
	b.texts[path] = strings.ReplaceAll(strings.TrimPrefix(string(content), "\ufeff"), "\r\n", "\n")
	return b.texts[path], true, nil
}

func (b *Builder) mayRead(path string) bool {
	return path != "" && (!b.Portable || paths.Within(b.realRoot, b.Files.RealPath(path)))
}

// Exists reports whether there is a file at path.
func (b *Builder) Exists(path string) bool {
	_, found, err := b.read(path)
	return found || err != nil
}

// Find returns the files whose names end in suffix, in dir and up to depth folders below it.
func (b *Builder) Find(dir, suffix string, depth int) []string {
	return b.walk(dir, depth, func(name string) bool { return strings.HasSuffix(name, suffix) })
}

// Skills returns the SKILL.md of each folder that is up to depth folders below dir.
func (b *Builder) Skills(dir string, depth int) []string {
	return b.walk(dir, depth, func(name string) bool { return name == SkillFile })
}

// walk enters each folder once, so that a loop of links ends.
func (b *Builder) walk(top string, depth int, wanted func(name string) bool) []string {
	var found []string
	entered := map[string]bool{}
	var enter func(dir string, depth int)
	enter = func(dir string, depth int) {
		if !b.mayRead(dir) || entered[b.Files.RealPath(dir)] {
			return
		}
		if len(entered) == maxFolders {
			b.report(Flaw{Uncounted, top, 0, b.nameOf(top) + " has too many folders to count them all", "move those that the client does not need out of it"})
			return
		}
		entered[b.Files.RealPath(dir)] = true
		files, folders := b.Files.Names(dir)
		for _, name := range files {
			if wanted(name) {
				found = append(found, filepath.Join(dir, name))
			}
		}
		for _, name := range folders {
			if depth > 0 && name != ".git" && name != "node_modules" {
				enter(filepath.Join(dir, name), depth-1)
			}
		}
	}
	enter(top, depth)
	return found
}
