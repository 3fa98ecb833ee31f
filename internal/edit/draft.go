// Package edit changes a user's files safely. A Draft collects edits in memory, checks them, and turns them into
// Changes with a masked diff. Apply then writes those very bytes, each file after its backup.
package edit

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/paths"
)

// A Command is what a draft is made for. Each backup records it.
type Command string

// The commands.
const (
	Migrate Command = "migrate"
	Revert  Command = "revert"
)

// A Draft holds the edits of one command, and what there is to tell the user about them.
type Draft struct {
	Command Command
	// Changes is filled in by Finish.
	Changes []*Change
	// Problems are the parts of the job that cannot be done. The rest can be.
	Problems []Problem
	Notes    []string
	// Refusal says why the draft can be shown but not applied.
	Refusal string
	// Applied is true once Apply has run, and Backups names the folder of backups if it stored any.
	Applied bool
	Backups string
	// Prepare, if it is set, installs the program that the edited files are to run. Apply calls it first.
	Prepare func() error
	// BeforeWrite, if it is set, is called before each write and can fail it. It is for tests.
	BeforeWrite func(path string) error

	stateDir string
	files    []*File
	byPath   map[string]*File
}

// A Change is the replacement of one file.
type Change struct {
	*File
	// After is nil where the file is removed.
	After []byte
	Diff  string
	// Written is true once Apply has left the file as planned.
	Written bool
}

// A Problem is a file that could not be read, planned or written.
type Problem struct {
	File    string
	Line    int
	Message string
}

// NewDraft returns a draft that keeps its backups below stateDir. With "" it finds none and cannot be applied.
func NewDraft(command Command, stateDir string) *Draft {
	return &Draft{Command: command, stateDir: stateDir, byPath: map[string]*File{}}
}

// Note adds a note, unless the draft has it already.
func (d *Draft) Note(text string) { d.Notes = lists.AppendNew(d.Notes, text) }

// Problem adds a problem, unless the draft has it already. Line is 0 for the whole file.
func (d *Draft) Problem(path string, line int, message string) {
	d.Problems = lists.AppendNew(d.Problems, Problem{path, line, message})
}

// File returns the draft's version of a file that was read earlier. Paths that lead to one real file share it.
func (d *Draft) File(source *disk.File) *File {
	f := d.byPath[source.RealPath]
	if f == nil {
		f = &File{
			Path: source.Path, RealPath: source.RealPath, Shared: source.Shared,
			Before: source.Source, text: source.Source, Stage: Configs, draft: d,
		}
		d.byPath[f.RealPath] = f
		d.files = append(d.files, f)
	}
	return f
}

// Find returns the draft's version of a file, or nil if it has none.
func (d *Draft) Find(realPath string) *File { return d.byPath[realPath] }

// Read returns the draft's version of any file, which need not exist. Its error does not repeat the path.
func (d *Draft) Read(path string) (*File, error) {
	realPath := paths.Real(path)
	if f := d.byPath[realPath]; f != nil {
		return f, nil
	}
	source, err := readIfThere(realPath)
	if err != nil {
		return nil, cause(err)
	}
	return d.File(&disk.File{Path: path, RealPath: realPath, Source: source}), nil
}

// Finish turns the edits into Changes. It may be called again after other files have been edited.
func (d *Draft) Finish() error {
	for _, f := range d.files {
		if slices.ContainsFunc(d.Changes, func(change *Change) bool { return change.File == f }) {
			continue
		}
		after := f.Bytes()
		if sameContent(f.Before, after) {
			continue
		}
		diff, err := f.checkedDiff(after)
		if err != nil {
			return fmt.Errorf("%s: nothing was written, because the edit failed its own check: %w", f.Path, err)
		}
		d.Changes = append(d.Changes, &Change{File: f, After: after, Diff: diff})
	}
	return nil
}

// Overlay returns the planned content of each changed file, by its real path.
func (d *Draft) Overlay() map[string][]byte {
	files := map[string][]byte{}
	for _, change := range d.Changes {
		files[change.RealPath] = change.After
	}
	return files
}

// NextSteps says what the clients need for the files that are, or are to be, written.
func (d *Draft) NextSteps() []string {
	var steps []string
	for _, change := range d.Changes {
		if change.Written || (!d.Applied && d.Refusal == "") {
			steps = lists.AppendNew(steps, change.nextSteps...)
		}
	}
	// "Restart Cursor." is dropped beside a step that starts with "Restart Cursor,".
	return slices.DeleteFunc(slices.Clone(steps), func(step string) bool {
		return slices.ContainsFunc(steps, func(other string) bool { return strings.HasPrefix(other, strings.TrimSuffix(step, ".")+",") })
	})
}

// folders lists the folders of the draft's files, where a killed run may have left temporary files.
func (d *Draft) folders() []string {
	var folders []string
	for _, f := range d.files {
		folders = lists.AppendNew(folders, filepath.Dir(f.RealPath))
	}
	return folders
}
