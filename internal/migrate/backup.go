package migrate

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcpbudget/internal/atomicfile"
	"mcpbudget/internal/splice"
	"mcpbudget/internal/userdir"
)

const (
	backupVersion = 1
	// keptBackups is the number kept for each file.
	keptBackups = 10
	// pending ends the name of an empty file that stands beside a backup until its write is made.
	pending = ".pending"
)

// A backup describes one replacement of one file. It is stored as NUMBER.json in that file's folder of backups,
// beside NUMBER.bak, which holds the bytes that were replaced.
type backup struct {
	Version int    `json:"version"`
	Path    string `json:"path"`
	Command string `json:"command"`
	// Run is the same for all the files that one Apply wrote.
	Run string `json:"run"`
	// Before and After are digests, and "" where the file did not exist.
	Before string `json:"before"`
	After  string `json:"after"`
	// Entries holds the keys of the entries that changed or, for a text file, the names of the servers concerned.
	Entries [][]string `json:"entries"`

	number int
	// parsed remembers the answer of root.
	parsed *splice.Node
}

func digest(content []byte) string {
	if content == nil {
		return ""
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func backupRoot() string { return filepath.Join(userdir.State(), "backups") }

func backupFolder(realPath string) string {
	name := strings.TrimLeft(filepath.Base(realPath), ".")
	return filepath.Join(backupRoot(), name[:min(len(name), 100)]+"-"+digest([]byte(realPath))[:12])
}

func (b *backup) stored(extension string) string {
	return filepath.Join(backupFolder(b.Path), fmt.Sprintf("%06d%s", b.number, extension))
}

// backupNumbers lists the backups of a file, finished or not, newest first.
func backupNumbers(realPath string) []int {
	names, _ := os.ReadDir(backupFolder(realPath))
	var numbers []int
	for _, name := range names {
		digits, _, _ := strings.Cut(name.Name(), ".")
		if number, err := strconv.Atoi(digits); err == nil {
			numbers = appendNew(numbers, number)
		}
	}
	slices.SortFunc(numbers, func(a, b int) int { return b - a })
	return numbers
}

// readBackup returns nil for a record that is damaged, or from a later release.
func readBackup(path string) *backup {
	var b backup
	record, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(record, &b) != nil || b.Version != backupVersion ||
		slices.ContainsFunc(b.Entries, func(keys []string) bool { return len(keys) == 0 }) {
		return nil
	}
	return &b
}

// migrations lists the backups that migrations made of the file, newest first.
func (f *file) migrations() []*backup {
	if f.backups == nil {
		f.backups = slices.DeleteFunc(historyOf(f.realPath), func(b *backup) bool { return b.Command != migrateCommand })
	}
	return f.backups
}

// historyOf lists the readable backups of a file, newest first.
// It leaves out one whose run was killed before the write.
func historyOf(realPath string) []*backup {
	history := []*backup{}
	if userdir.State() == "" {
		return history
	}
	for _, number := range backupNumbers(realPath) {
		b := readBackup((&backup{Path: realPath, number: number}).stored(".json"))
		if b == nil || b.Path != realPath {
			continue
		}
		b.number = number
		if _, err := os.Stat(b.stored(pending)); err != nil || b.Before != digestBefore(history, realPath) {
			history = append(history, b)
		}
	}
	return history
}

// digestBefore returns what a file was before these writes, given newest first, or what it is now if there are none.
func digestBefore(later []*backup, realPath string) string {
	if len(later) > 0 {
		return later[len(later)-1].Before
	}
	content, _ := readIfThere(realPath)
	return digest(content)
}

func (f *file) digest() string {
	if f.contentDigest == "" {
		f.contentDigest = digest(f.content)
	}
	return f.contentDigest
}

// root returns the replaced bytes of a config, parsed, or nil.
func (b *backup) root(syntax splice.Syntax) *splice.Node {
	if b.parsed == nil {
		if content, intact := b.content(); intact {
			if doc, err := splice.Open(content, syntax); err == nil {
				b.parsed = doc.Root
			}
		}
	}
	return b.parsed
}

// content returns the bytes that were replaced, and false if they are lost or damaged.
func (b *backup) content() ([]byte, bool) {
	if b.Before == "" {
		return nil, true
	}
	content, err := os.ReadFile(b.stored(".bak"))
	return content, err == nil && digest(content) == b.Before
}

// save stores b with the bytes that are about to be replaced.
func (b *backup) save(before []byte) error {
	folder := backupFolder(b.Path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	atomicfile.Sweep(folder)
	b.number = 1
	if numbers := backupNumbers(b.Path); len(numbers) > 0 {
		b.number += numbers[0]
	}
	if err := os.WriteFile(b.stored(pending), nil, 0o600); err != nil {
		return err
	}
	if before != nil {
		if err := atomicfile.Write(b.stored(".bak"), before, 0o600); err != nil {
			return err
		}
	}
	record, err := json.MarshalIndent(b, "", "  ")
	return errors.Join(err, atomicfile.Private(b.stored(".json"), append(record, '\n')))
}

func (b *backup) remove() {
	_ = os.Remove(b.stored(".json"))
	_ = os.Remove(b.stored(".bak"))
	b.settle()
}

func (b *backup) settle() { _ = os.Remove(b.stored(pending)) }

func pruneBackups(realPath string) {
	numbers := backupNumbers(realPath)
	for _, number := range numbers[min(len(numbers), keptBackups):] {
		(&backup{Path: realPath, number: number}).remove()
	}
}
