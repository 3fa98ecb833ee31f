package edit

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
	"mcpbudget/internal/lists"
	"mcpbudget/internal/splice"
)

const (
	backupVersion = 1
	// keptBackups is the number kept for each file.
	keptBackups = 10
)

// A Backup describes one replacement of one file. Each file has a folder of backups, in which NUMBER.json is this
// record, NUMBER.bak holds the bytes that were replaced, and an empty NUMBER.pending exists until the write is made.
type Backup struct {
	Version int     `json:"version"`
	Path    string  `json:"path"`
	Command Command `json:"command"`
	// Run is the same for all the files that one Apply wrote.
	Run string `json:"run"`
	// Before and After are digests, and "" where the file did not exist.
	Before string `json:"before"`
	After  string `json:"after"`
	// Entries holds the keys of the entries that changed or, for a text file, the names of the servers concerned.
	Entries [][]string `json:"entries"`

	// stem is the path of the backup's files without their extensions.
	stem string
	// root remembers the replaced bytes of a config, parsed.
	root *splice.Node
}

func digest(content []byte) string {
	if content == nil {
		return ""
	}
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func (d *Draft) backupRoot() string { return filepath.Join(d.stateDir, "backups") }

func (d *Draft) backupFolder(realPath string) string {
	name := strings.TrimLeft(filepath.Base(realPath), ".")
	return filepath.Join(d.backupRoot(), name[:min(len(name), 100)]+"-"+digest([]byte(realPath))[:12])
}

func backupStem(folder string, number int) string {
	return filepath.Join(folder, fmt.Sprintf("%06d", number))
}

// backupNumbers lists the backups in a folder, finished or not, newest first.
func backupNumbers(folder string) []int {
	names, _ := os.ReadDir(folder)
	var numbers []int
	for _, name := range names {
		digits, _, _ := strings.Cut(name.Name(), ".")
		if number, err := strconv.Atoi(digits); err == nil {
			numbers = lists.AppendNew(numbers, number)
		}
	}
	slices.SortFunc(numbers, func(a, b int) int { return b - a })
	return numbers
}

// readBackup returns nil for a record that is damaged, or from a later release.
func readBackup(stem string) *Backup {
	b := &Backup{stem: stem}
	record, err := os.ReadFile(stem + ".json")
	if err != nil || json.Unmarshal(record, b) != nil || b.Version != backupVersion || containsKeys(b.Entries, nil) {
		return nil
	}
	return b
}

// History lists the readable backups of a file, newest first. It leaves out one whose run was killed before the write.
func (d *Draft) History(realPath string) []*Backup {
	history := []*Backup{}
	if d.stateDir == "" {
		return history
	}
	folder := d.backupFolder(realPath)
	for _, number := range backupNumbers(folder) {
		b := readBackup(backupStem(folder, number))
		if b == nil || b.Path != realPath {
			continue
		}
		if _, err := os.Stat(b.stem + ".pending"); err != nil || b.Before != digestBefore(history, realPath) {
			history = append(history, b)
		}
	}
	return history
}

// digestBefore returns what a file was before these writes, given newest first, or what it is now if there are none.
func digestBefore(later []*Backup, realPath string) string {
	if len(later) > 0 {
		return later[len(later)-1].Before
	}
	content, _ := readIfThere(realPath)
	return digest(content)
}

// Migrations lists the backups that migrations made of the file, newest first.
func (f *File) Migrations() []*Backup {
	if f.migrations == nil {
		f.migrations = slices.DeleteFunc(f.draft.History(f.RealPath), func(b *Backup) bool { return b.Command != Migrate })
	}
	return f.migrations
}

// EntryBefore reports whether a backup's write changed an entry of the config, and returns the entry as it was.
// That is nil if there was none, or if the backup is damaged.
func (f *File) EntryBefore(saved *Backup, keys []string) (was *splice.Node, changed bool) {
	if !containsKeys(saved.Entries, keys) {
		return nil, false
	}
	if saved.root == nil {
		if content, intact := saved.Content(); intact {
			saved.root, _ = f.parse(content)
		}
	}
	return saved.root.Get(keys...), true
}

// Content returns the bytes that were replaced, and false if they are lost or damaged.
func (b *Backup) Content() ([]byte, bool) {
	if b.Before == "" {
		return nil, true
	}
	content, err := os.ReadFile(b.stem + ".bak")
	return content, err == nil && digest(content) == b.Before
}

// save stores b in folder, as pending, with the bytes that are about to be replaced.
func (b *Backup) save(folder string, before []byte) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	atomicfile.Sweep(folder)
	b.stem = backupStem(folder, slices.Max(append(backupNumbers(folder), 0))+1)
	if err := os.WriteFile(b.stem+".pending", nil, 0o600); err != nil {
		return err
	}
	if before != nil {
		if err := atomicfile.Write(b.stem+".bak", before, 0o600); err != nil {
			return err
		}
	}
	record, err := json.MarshalIndent(b, "", "  ")
	return errors.Join(err, atomicfile.Private(b.stem+".json", append(record, '\n')))
}

// confirm records that the backup's write was made, and removes the oldest backups of the file.
func (b *Backup) confirm() {
	_ = os.Remove(b.stem + ".pending")
	folder := filepath.Dir(b.stem)
	numbers := backupNumbers(folder)
	for _, number := range numbers[min(len(numbers), keptBackups):] {
		removeBackup(backupStem(folder, number))
	}
}

// removeBackup does nothing for "", the stem of a backup that was never stored.
func removeBackup(stem string) {
	if stem == "" {
		return
	}
	for _, extension := range []string{".json", ".bak", ".pending"} {
		_ = os.Remove(stem + extension)
	}
}
