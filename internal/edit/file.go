package edit

import (
	"errors"
	"slices"

	"mcpbudget/internal/edit/diff"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/splice"
)

// A Stage is a file's place in the order of writing. A definition is always written to its new place
// before it leaves the old one, and before anything refers to it there.
type Stage int

// The stages. An agent that gains a server from a config is written before the configs, and one that loses it after.
const (
	BeforeLazyFiles Stage = iota
	LazyGains
	BeforeConfigs
	Configs
	AfterConfigs
	LazyLosses
	AfterLazyFiles
)

// A File is one real file in a draft. A config is edited through Open, and any other file with SetText.
// Throughout, nil content stands for a file that does not exist.
type File struct {
	// Path is the path by which the client finds the file, and RealPath the same with its links resolved.
	Path, RealPath string
	// Shared is true for a project's file that teammates get too.
	Shared bool
	// Before is the file as it was read.
	Before []byte
	// Format is set for a config or a lazy file, and nil for a text file.
	Format *Format

	Stage Stage
	// Interim is written first, at LazyGains. It lets a file that both gains and loses servers gain them early.
	Interim []byte
	// ModelPath is the file whose mode and owner a new file takes.
	ModelPath string
	// Private is true when a new file is for its owner alone, whatever ModelPath says.
	Private bool
	// OwnsFolder is true when removing the file also removes its folder, if that leaves it empty.
	OwnsFolder bool

	draft *Draft
	// text is the content after SetText or Rewind. Once doc is opened, the edits are made there.
	text    []byte
	doc     *splice.Doc
	rewound bool
	// entries holds the keys of each edited entry or, for a text file, the name of each server concerned.
	entries [][]string
	// oldRoot and newRoot are a changed config before and after, as Finish parsed it.
	oldRoot, newRoot *splice.Node
	nextSteps        []string
	// derived is set by Derive, and tiedTo by DependsOn.
	derived *Derived
	tiedTo  *File
	// migrations remembers the answer of Migrations.
	migrations []*Backup
}

// A Format says how a file of servers is edited.
type Format struct {
	Syntax splice.Syntax
	// ClientLock is the lock that the client takes to write the file, or "".
	ClientLock string
	// MarkerKeys, if it is set, names what may change along with the entries of a map of servers.
	MarkerKeys func(mapKeys []string) []string
}

// Text returns the content without the edits that were made through Open.
func (f *File) Text() []byte { return f.text }

// Bytes returns the content with all the edits so far.
func (f *File) Bytes() []byte {
	if f.doc != nil && len(f.entries) > 0 {
		return f.doc.Bytes()
	}
	return f.text
}

// Exists reports whether there is a file after the edits so far.
func (f *File) Exists() bool { return f.text != nil || f.doc != nil }

// Edited reports whether the edits so far change the file.
func (f *File) Edited() bool { return !sameContent(f.Before, f.Bytes()) }

// SetText gives the file new content, or with nil removes it. servers are those that the edit is about:
// `revert --server` restores the file from its backup only if it is asked for them all.
func (f *File) SetText(content []byte, when Stage, servers ...string) {
	f.text, f.doc, f.Stage = content, nil, when
	for _, server := range servers {
		f.Touch(server)
	}
}

// Open parses a config for editing. Each entry that is edited has to be named with Touch.
func (f *File) Open() (*splice.Doc, error) {
	var err error
	if f.doc == nil {
		f.doc, err = splice.Open(f.text, f.Format.Syntax)
	}
	return f.doc, err
}

// Create starts a config that does not exist, laid out like the open config model.
func (f *File) Create(model *File) { f.doc = model.doc.Blank() }

// Get returns a value of an open config. It is nil if there is no such value, or the config is not open.
func (f *File) Get(keys ...string) *splice.Node {
	if f == nil || f.doc == nil {
		return nil
	}
	return f.doc.Root.Get(keys...)
}

// Touch records an entry that an edit concerns. Finish refuses a config that changes anywhere else.
func (f *File) Touch(keys ...string) {
	if !containsKeys(f.entries, keys) {
		f.entries = append(f.entries, slices.Clone(keys))
	}
}

func containsKeys(list [][]string, keys []string) bool {
	return slices.ContainsFunc(list, func(other []string) bool { return slices.Equal(other, keys) })
}

// Touched returns the keys of the entries that edits concern.
func (f *File) Touched() [][]string { return f.entries }

// Changed returns an entry as it was read, and whether the finished edits change its meaning.
func (f *File) Changed(keys ...string) (was *splice.Node, changed bool) {
	was = f.oldRoot.Get(keys...)
	return was, !splice.Equal(was, f.newRoot.Get(keys...))
}

// AddNextStep says what a client needs once the file is written.
func (f *File) AddNextStep(step string) { f.nextSteps = lists.AppendNew(f.nextSteps, step) }

// DependsOn ties two files together: if one cannot be written, no later write of the other is made.
func (f *File) DependsOn(other *File) {
	if own, theirs := f.group(), other.group(); own != theirs {
		own.tiedTo = theirs
	}
}

// group returns the one file that stands for all those that are tied to f.
func (f *File) group() *File {
	for f.tiedTo != nil {
		f = f.tiedTo
	}
	return f
}

// WriteAfter puts f after first among the files of their stage.
func (f *File) WriteAfter(first *File) {
	d := f.draft
	if at := slices.Index(d.files, f); at < slices.Index(d.files, first) {
		d.files = append(slices.Delete(d.files, at, at+1), f)
	}
}

// checkedDiff returns the diff. It parses a config again, and fails if more has changed than the touched entries.
func (f *File) checkedDiff(after []byte) (string, error) {
	header := diff.Header(f.Path, f.Before != nil, after != nil)
	if f.derived != nil {
		return header + "@@ " + f.derived.Summary + " @@\n", nil
	}
	if f.Format == nil {
		return header + diff.Text(f.Before, after), nil
	}
	var err error
	f.oldRoot, err = f.parse(f.Before)
	if err != nil {
		return "", err
	}
	f.newRoot, err = f.parse(after)
	if err != nil {
		return "", err
	}
	allowed := slices.Clone(f.entries)
	for _, keys := range f.entries {
		if f.Format.MarkerKeys != nil {
			allowed = append(allowed, f.Format.MarkerKeys(keys[:len(keys)-1]))
		}
	}
	if !splice.EqualOutside(f.oldRoot, f.newRoot, allowed) {
		return "", errors.New("it would change more than the servers' entries")
	}
	return header + diff.Entries(f.oldRoot, f.newRoot, f.entries, f.Format.Syntax), nil
}

// parse returns the root of one version of a config, or nil where the file does not exist.
func (f *File) parse(content []byte) (*splice.Node, error) {
	if content == nil {
		return nil, nil
	}
	doc, err := splice.Open(content, f.Format.Syntax)
	if err != nil {
		return nil, err
	}
	return doc.Root, nil
}
