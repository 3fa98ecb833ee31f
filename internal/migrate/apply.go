package migrate

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"mcpbudget/internal/atomicfile"
	"mcpbudget/internal/splice"
)

var (
	errEdited   = errors.New("it changed after it was read; run the command again")
	errReadOnly = errors.New("it is read-only; make it writable and run the command again")
)

// ErrIncomplete is Apply's error when it did all but what the plan's Problems list.
var ErrIncomplete = errors.New("the job is incomplete")

// Apply writes the plan. It stores a backup of each file first, and leaves alone a file that has changed since it
// was read. A file that cannot be written joins Problems, and holds back only the files that depend on it.
// Wherever Apply stops, every file parses and every server is reachable, and a new plan finishes the job.
func (p *Plan) Apply(ctx context.Context) error {
	if p.Refusal != "" {
		return errors.New(p.Refusal)
	}
	if len(p.Changes) > 0 || slices.ContainsFunc(p.folders, atomicfile.Littered) {
		unlock, err := lockOurselves(ctx)
		if err != nil {
			return err
		}
		defer unlock()
		if err := p.writeAll(ctx); err != nil {
			return err
		}
	}
	p.Applied = true
	p.Next = p.nextSteps()
	return p.Err()
}

// Err returns nil if the plan has no Problems, and otherwise an ErrIncomplete that names the first.
func (p *Plan) Err() error {
	if len(p.Problems) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s: %s", ErrIncomplete, p.Problems[0].File, p.Problems[0].Message)
}

// A write is one replacement of a file. A lazy file that both gains and loses entries has two.
type write struct {
	change   *Change
	stage    stage
	from, to []byte
	last     bool
}

func (p *Plan) writes() []write {
	var writes []write
	for _, change := range p.Changes {
		from := change.Before
		if interim := change.file.interim; interim != nil {
			writes, from = append(writes, write{change, lazyGains, from, interim, false}), interim
		}
		writes = append(writes, write{change, change.file.stage, from, change.After, true})
	}
	slices.SortStableFunc(writes, func(a, b write) int { return cmp.Compare(a.stage, b.stage) })
	return writes
}

// An applier is one run of Apply.
type applier struct {
	*Plan
	run string
	// stopped holds, for each group of files that cannot go on, the path at fault.
	stopped map[*file]string
}

func (p *Plan) writeAll(ctx context.Context) error {
	for _, folder := range p.folders {
		atomicfile.Sweep(folder)
	}
	a := applier{Plan: p, run: rand.Text(), stopped: map[*file]string{}}
	for _, change := range p.Changes {
		if err := checkWritable(change.file.realPath); err != nil {
			a.fail(change, err)
		}
	}
	defer a.correctLock(ctx)
	for _, w := range p.writes() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if culprit, stopped := a.stopped[w.change.file.group()]; stopped {
			if culprit != w.change.Path {
				p.problem(w.change.Path, 0, "not written, because it depends on "+filepath.Base(culprit))
			}
		} else if err := a.write(ctx, w); err != nil {
			a.fail(w.change, err)
			if w.change.file.lockEdit != nil {
				a.stopProject(w.change.Path)
			}
		} else {
			w.change.Written = w.last
		}
	}
	return nil
}

// stopProject keeps the project's edits for the next run, which works out the lock from them.
func (a applier) stopProject(culprit string) {
	for _, change := range a.Changes {
		if change.file.shared {
			a.stopped[change.file.group()] = culprit
		}
	}
}

func (a applier) fail(change *Change, err error) {
	a.stopped[change.file.group()] = change.Path
	a.problem(change.Path, 0, "not written: "+err.Error())
}

// checkWritable refuses what a rename would replace all the same, even for root.
func checkWritable(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return nil
	}
	if info.Mode().Perm()&0o222 == 0 {
		return errReadOnly
	}
	err = atomicfile.RetryWhileHeld(func() error {
		probe, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return probe.Close()
	})
	if errors.Is(err, fs.ErrPermission) {
		return errReadOnly
	}
	return cause(err)
}

func (a applier) write(ctx context.Context, w write) error {
	f := w.change.file
	if f.clientLock != "" {
		unlock, err := lockClient(ctx, f.clientLock)
		if err != nil {
			return err
		}
		defer unlock()
	}
	current, err := readIfThere(f.realPath)
	switch {
	case err != nil:
		return cause(err)
	case sameContent(current, w.to), sameContent(current, w.change.After):
		return nil // Another run has done it.
	case sameContent(current, w.from):
	case f.clientLock == "":
		return errEdited
	default:
		if w.to, err = carryOver(f, w, current); err != nil {
			return err
		}
	}
	return a.replace(f, current, w.to)
}

func (a applier) replace(f *file, current, content []byte) error {
	saved := &backup{
		Version: backupVersion, Path: f.realPath, Command: a.Command, Run: a.run,
		Before: digest(current), After: digest(content), Entries: f.entries,
	}
	if err := a.guarded(backupFolder(f.realPath), func() error { return saved.save(current) }); err != nil {
		saved.remove()
		return fmt.Errorf("its backup could not be stored in %s: %w", backupRoot(), cause(err))
	}
	unchanged := func() error {
		if now, err := readIfThere(f.realPath); err != nil || !sameContent(now, current) {
			return cmp.Or(err, errEdited)
		}
		return nil
	}
	if err := a.guarded(f.realPath, func() error { return f.store(content, unchanged) }); err != nil {
		saved.remove()
		return cause(err)
	}
	saved.settle()
	pruneBackups(f.realPath)
	a.Backups = backupRoot()
	return nil
}

func (a applier) guarded(path string, write func() error) error {
	if a.beforeWrite != nil {
		if err := a.beforeWrite(path); err != nil {
			return err
		}
	}
	return write()
}

// store gives the file this content, or removes it, if unchanged has no objection at the last moment.
func (f *file) store(content []byte, unchanged func() error) error {
	if content == nil {
		err := atomicfile.RetryWhileHeld(func() error {
			if err := unchanged(); err != nil {
				return err
			}
			return os.Remove(f.realPath)
		})
		if f.ownsFolder {
			_ = os.Remove(filepath.Dir(f.realPath)) // It fails, as it should, while the folder holds anything.
		}
		return err
	}
	if err := os.MkdirAll(filepath.Dir(f.realPath), 0o777); err != nil {
		return err
	}
	return atomicfile.Replace(f.realPath, content, f.modelPath, unchanged)
}

// carryOver makes the planned edit again in a file that its client has rewritten, provided that the entries
// concerned are still as they were read.
func carryOver(f *file, w write, current []byte) ([]byte, error) {
	var docs [3]*splice.Doc
	for at, source := range [][]byte{w.from, w.to, current} {
		var err error
		if docs[at], err = splice.Open(source, f.syntax); err != nil {
			return nil, errEdited
		}
	}
	read, planned, now := docs[0].Root, docs[1].Root, docs[2].Root
	for _, keys := range f.entries {
		mapKeys, name := keys[:len(keys)-1], keys[len(keys)-1]
		servers := now.Get(mapKeys...)
		if splice.Equal(planned.Get(keys...), servers.Get(name)) {
			continue
		}
		if !servers.IsTable() || !splice.Equal(read.Get(keys...), servers.Get(name)) {
			return nil, errEdited
		}
		at := servers.Index(name)
		if at >= 0 {
			servers.Cut(name)
		} else {
			at = min(planned.Get(mapKeys...).Index(name), servers.Len())
		}
		if planned.Get(keys...) != nil {
			servers.Paste(at, planned.Get(mapKeys...).Copy(name))
		}
	}
	return docs[2].Bytes(), nil
}

// readIfThere returns nil for a file that does not exist, and never for one that does.
func readIfThere(path string) ([]byte, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

func sameContent(a, b []byte) bool { return (a == nil) == (b == nil) && bytes.Equal(a, b) }

// cause drops the name of a temporary file from an error.
func cause(err error) error {
	if path, ok := errors.AsType[*fs.PathError](err); ok {
		return path.Err
	}
	if link, ok := errors.AsType[*os.LinkError](err); ok {
		return link.Err
	}
	return err
}
