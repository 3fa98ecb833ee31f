package edit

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

// ErrIncomplete is Apply's error when it did all but what the draft's Problems list.
var ErrIncomplete = errors.New("the job is incomplete")

// Apply writes the changes. It stores a backup of each file first, and leaves alone a file that has changed since it
// was read. A file that cannot be written joins Problems, and holds back only the files that depend on it.
// Wherever Apply stops, every file parses and every server is reachable, and a new draft finishes the job.
func (d *Draft) Apply(ctx context.Context) error {
	if d.Refusal != "" {
		return errors.New(d.Refusal)
	}
	if d.Prepare != nil {
		if err := d.Prepare(); err != nil {
			return fmt.Errorf("nothing was written, because mcpbudget could not keep a copy of itself: %w", err)
		}
	}
	if len(d.Changes) > 0 || slices.ContainsFunc(d.folders(), atomicfile.Littered) {
		unlock, err := lockOurselves(ctx, d.stateDir)
		if err != nil {
			return err
		}
		defer unlock()
		a := applier{Draft: d, run: rand.Text(), stopped: map[*File]string{}}
		if err := a.writeAll(ctx); err != nil {
			return err
		}
	}
	d.Applied = true
	return d.Err()
}

// Err returns nil if the draft has no Problems, and otherwise an ErrIncomplete that names the first.
func (d *Draft) Err() error {
	if len(d.Problems) == 0 {
		return nil
	}
	return fmt.Errorf("%w: %s: %s", ErrIncomplete, d.Problems[0].File, d.Problems[0].Message)
}

// A write is one replacement of a file. A file with Interim content has two, of which the second is the last.
type write struct {
	change   *Change
	stage    Stage
	from, to []byte
	last     bool
}

func (d *Draft) writes() []write {
	var writes []write
	for _, change := range d.Changes {
		from := change.Before
		if change.Interim != nil {
			writes = append(writes, write{change, LazyGains, from, change.Interim, false})
			from = change.Interim
		}
		writes = append(writes, write{change, change.Stage, from, change.After, true})
	}
	slices.SortStableFunc(writes, func(a, b write) int { return cmp.Compare(a.stage, b.stage) })
	return writes
}

// An applier is one run of Apply.
type applier struct {
	*Draft
	run string
	// stopped holds, for each group of files that cannot go on, the path at fault.
	stopped map[*File]string
}

func (a applier) writeAll(ctx context.Context) error {
	for _, folder := range a.folders() {
		atomicfile.Sweep(folder)
	}
	for _, change := range a.Changes {
		if err := CheckWritable(change.RealPath); err != nil {
			a.fail(change, err)
		}
	}
	defer a.correctDerived(ctx)
	for _, w := range a.writes() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if culprit, stopped := a.stopped[w.change.group()]; stopped {
			if culprit != w.change.Path {
				a.Problem(w.change.Path, 0, "not written, because it depends on "+filepath.Base(culprit))
			}
			continue
		}
		err := a.write(ctx, w)
		if err == nil {
			w.change.Written = w.last
			continue
		}
		a.fail(w.change, err)
		if w.change.derived != nil {
			a.stopSharedFiles(w.change.Path)
		}
	}
	return nil
}

// stopSharedFiles leaves the project's edits to the next run, which then works out the derived file from them.
func (a applier) stopSharedFiles(culprit string) {
	for _, change := range a.Changes {
		if change.Shared {
			a.stopped[change.group()] = culprit
		}
	}
}

func (a applier) fail(change *Change, err error) {
	a.stopped[change.group()] = change.Path
	a.Problem(change.Path, 0, "not written: "+err.Error())
}

// CheckWritable refuses a read-only file. A rename would replace one all the same, and root could open it.
func CheckWritable(path string) error {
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
	f := w.change.File
	sharedWithClient := f.Format != nil && f.Format.ClientLock != ""
	if sharedWithClient {
		unlock, err := lockClient(ctx, f.Format.ClientLock)
		if err != nil {
			return err
		}
		defer unlock()
	}
	current, err := readIfThere(f.RealPath)
	switch {
	case err != nil:
		return cause(err)
	case sameContent(current, w.to), sameContent(current, w.change.After):
		return nil // Another run has done it.
	case sameContent(current, w.from):
	case !sharedWithClient:
		return errEdited
	default:
		w.to, err = carryOver(f, w, current)
		if err != nil {
			return err
		}
	}
	return a.replace(f, current, w.to)
}

// replace stores a backup of current, and then gives the file its new content.
func (a applier) replace(f *File, current, content []byte) error {
	saved := &Backup{
		Version: backupVersion, Path: f.RealPath, Command: a.Command, Run: a.run,
		Before: digest(current), After: digest(content), Entries: f.entries,
	}
	folder := a.backupFolder(f.RealPath)
	if err := a.attempt(folder, func() error { return saved.save(folder, current) }); err != nil {
		removeBackup(saved.stem)
		return fmt.Errorf("its backup could not be stored in %s: %w", a.backupRoot(), cause(err))
	}
	if err := a.attempt(f.RealPath, func() error { return f.store(current, content) }); err != nil {
		removeBackup(saved.stem)
		return cause(err)
	}
	saved.confirm()
	a.Backups = a.backupRoot()
	return nil
}

// attempt makes a write, unless BeforeWrite fails it.
func (a applier) attempt(path string, write func() error) error {
	if a.BeforeWrite != nil {
		if err := a.BeforeWrite(path); err != nil {
			return err
		}
	}
	return write()
}

// store gives the file this content, or removes it, provided that at the last moment it still holds current.
func (f *File) store(current, content []byte) error {
	unchanged := func() error {
		if now, err := readIfThere(f.RealPath); err != nil || !sameContent(now, current) {
			return cmp.Or(err, errEdited)
		}
		return nil
	}
	if content == nil {
		err := atomicfile.RetryWhileHeld(func() error {
			if err := unchanged(); err != nil {
				return err
			}
			return os.Remove(f.RealPath)
		})
		if f.OwnsFolder {
			_ = os.Remove(filepath.Dir(f.RealPath)) // It fails, as it should, while the folder holds anything.
		}
		return err
	}
	if err := os.MkdirAll(filepath.Dir(f.RealPath), 0o777); err != nil {
		return err
	}
	if current == nil && f.Private {
		if err := unchanged(); err != nil {
			return err
		}
		return atomicfile.Write(f.RealPath, content, 0o600)
	}
	return atomicfile.Replace(f.RealPath, content, f.ModelPath, unchanged)
}

// carryOver makes the planned edit again in a file that its client has rewritten, provided that the entries
// concerned are still as they were read.
func carryOver(f *File, w write, current []byte) ([]byte, error) {
	var docs [3]*splice.Doc
	for at, source := range [][]byte{w.from, w.to, current} {
		var err error
		docs[at], err = splice.Open(source, f.Format.Syntax)
		if err != nil {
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
		servers = now.TableAt(mapKeys...)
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
