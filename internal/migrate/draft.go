package migrate

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"mcpbudget/internal/audit"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/splice"
	"mcpbudget/internal/workspace"
)

// A stage is a file's place in the order of writing. A definition is always written to its new place
// before it leaves the old one, and before anything refers to it there.
type stage int

const (
	beforeLazyFiles stage = iota
	lazyGains
	// beforeConfigs suits an agent that gains a server which a config loses, and afterConfigs the reverse.
	beforeConfigs
	configs
	afterConfigs
	lazyLosses
	afterLazyFiles
)

// A file is one real file in a draft.
type file struct {
	path, realPath string
	// shared is true for a project's file that teammates get too.
	shared bool
	// before is the file as it was read, and content the same after the edits made with setText or rewind.
	// Nil is a file that does not exist.
	before, content []byte
	// doc is set once a config is opened for editing, and then stands for content.
	doc    *splice.Doc
	syntax splice.Syntax
	// config is true for a file of servers, and lazy if that is a lazy file.
	config, lazy bool
	// rewound is true once content comes from a backup.
	rewound bool
	// backups and contentDigest remember the answers of migrations and digest.
	backups       []*backup
	contentDigest string
	// entries holds the keys of each edited entry or, for a text file, the name of each server concerned.
	entries [][]string
	// changed holds those entries, by joinKeys, whose meaning the finished edits change.
	changed map[string]bool
	// read is before, parsed, once the edits of a config are finished.
	read *splice.Node
	// next says what the clients need once the file is written.
	next []string

	stage stage
	// interim is a lazy file with its gains and without its losses, when it has both.
	interim []byte
	// modelPath is the file whose mode and owner a new file takes.
	modelPath string
	// ownsFolder is true when removing the file also removes its folder, if that leaves it empty.
	ownsFolder bool
	// clientLock is the lock that the client takes to write the file.
	clientLock string
	// summary is shown in place of a text file's diff.
	summary string
	// lockEdit is set for the project's lock.
	lockEdit *audit.LockEdit
	// leader leads to the file that stands for all that must be written together.
	leader *file
}

// dependsOn ties two files together: if one cannot be written, no later write of the other is made.
func (f *file) dependsOn(other *file) {
	if own, theirs := f.group(), other.group(); own != theirs {
		own.leader = theirs
	}
}

func (f *file) group() *file {
	for f.leader != nil {
		f = f.leader
	}
	return f
}

// touch records an entry that an edit concerns.
func (f *file) touch(keys ...string) {
	if !slices.ContainsFunc(f.entries, func(known []string) bool { return slices.Equal(known, keys) }) {
		f.entries = append(f.entries, slices.Clone(keys))
	}
}

// open returns a config's root for editing.
func (f *file) open() (*splice.Node, error) {
	if f.doc == nil {
		doc, err := splice.Open(f.content, f.syntax)
		if err != nil {
			return nil, err
		}
		f.doc = doc
	}
	return f.doc.Root, nil
}

func (f *file) bytes() []byte {
	if f.doc != nil && len(f.entries) > 0 {
		return f.doc.Bytes()
	}
	return f.content
}

// A draft collects the edits of one plan.
type draft struct {
	plan      *Plan
	workspace *workspace.Workspace
	binary    binary
	files     []*file
	byPath    map[string]*file
	maps      []*serverMap
	mapsByID  map[entryID]*serverMap
	// guides are the files that have a usage table, or are to get one.
	guides []*file
	// ignored remembers the answers of gitIgnores.
	ignored map[string]bool
}

func newDraft(command string, ws *workspace.Workspace) *draft {
	return &draft{
		plan: newPlan(command), workspace: ws,
		byPath: map[string]*file{}, mapsByID: map[entryID]*serverMap{}, ignored: map[string]bool{},
	}
}

// file returns the draft's version of a file that the workspace read.
func (d *draft) file(source *workspace.File) *file {
	f := d.byPath[source.RealPath]
	if f == nil {
		f = &file{
			path: source.Path, realPath: source.RealPath, shared: source.Shared,
			before: source.Source, content: source.Source, stage: configs,
		}
		d.byPath[f.realPath], d.files = f, append(d.files, f)
	}
	return f
}

// readText returns the draft's version of any file, which need not exist.
func (d *draft) readText(path string) (*file, error) {
	realPath := paths.Real(path)
	if f := d.byPath[realPath]; f != nil {
		return f, nil
	}
	source, err := readIfThere(realPath)
	if err != nil {
		return nil, err
	}
	return d.file(&workspace.File{Path: path, RealPath: realPath, Source: source}), nil
}

// setText gives a text file new content, or with nil removes it. servers are those that the edit is about:
// `revert --server` restores the file from its backup only if it is asked for them all.
func (d *draft) setText(f *file, content []byte, when stage, servers ...string) {
	f.content, f.contentDigest, f.stage = content, "", when
	for _, server := range servers {
		f.touch(server)
	}
}

// finish turns the edits into the plan's changes. It may be called again after more text files are set.
func (d *draft) finish() error {
	for _, f := range d.files {
		d.plan.folders = appendNew(d.plan.folders, filepath.Dir(f.realPath))
		if slices.ContainsFunc(d.plan.Changes, func(change *Change) bool { return change.file == f }) {
			continue
		}
		after := f.bytes()
		if sameContent(f.before, after) {
			continue
		}
		diff, err := d.diff(f, after)
		if err != nil {
			return fmt.Errorf("%s: nothing was written, because the edit failed its own check: %w", f.path, err)
		}
		d.plan.Changes = append(d.plan.Changes, &Change{Path: f.path, Before: f.before, After: after, Diff: diffHeader(f, after) + diff, file: f})
	}
	return nil
}

// diff also parses a config again, and checks that only the entries that were meant to change did.
func (d *draft) diff(f *file, after []byte) (string, error) {
	if f.summary != "" {
		return "@@ " + f.summary + " @@\n", nil
	}
	if !f.config {
		return diffText(f.before, after, secret.Masker{}), nil
	}
	var roots [2]*splice.Node
	for at, source := range [][]byte{f.before, after} {
		if source != nil {
			doc, err := splice.Open(source, f.syntax)
			if err != nil {
				return "", err
			}
			roots[at] = doc.Root
		}
	}
	meant := slices.Clone(f.entries)
	for _, keys := range f.entries {
		if f.lazy {
			meant = append(meant, workspace.LazyMarkerKeys(keys[:len(keys)-1]))
		}
	}
	if !splice.EqualOutside(roots[0], roots[1], meant) {
		return "", errors.New("it would change more than the servers' entries")
	}
	f.read = roots[0]
	return diffEntries(f, roots[0], roots[1]), nil
}

// overlay returns the planned content of each changed file, by its real path.
func (p *Plan) overlay() map[string][]byte {
	files := map[string][]byte{}
	for _, change := range p.Changes {
		files[change.file.realPath] = change.After
	}
	return files
}

// noteUnreadable makes a problem of each config within the options that could not be read.
func (d *draft) noteUnreadable(options audit.Options) {
	for _, problem := range d.workspace.Problems {
		if problem.Fatal && options.Covers(d.workspace, problem.File) {
			d.plan.problem(problem.File, problem.Line, "left as it is: "+problem.Message+"; "+problem.Fix)
		}
	}
}

// shortPath names a file in a note.
func (d *draft) shortPath(path string) string {
	return d.workspace.ShortPath(path)
}
