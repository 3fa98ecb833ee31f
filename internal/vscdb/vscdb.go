// Package vscdb reads values from state.vscdb, the SQLite file in which VS Code and its forks keep their state.
// It changes, creates and locks no file, so it cannot disturb an editor that is running.
package vscdb

import (
	"errors"
	"io/fs"
	"net/url"
	"os"
	"sync"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
)

// Read returns the values of those keys that the database at path has, with what its write-ahead log holds.
func Read(path string, keys ...string) (values map[string]string, err error) {
	register()
	// Without a lock, a read that meets a write can fail. The next one sees the finished write.
	for range 3 {
		values, err = readOnce(path, keys)
		if err == nil {
			break
		}
	}
	return values, err
}

const vfsName = "onlooker"

var register = sync.OnceFunc(func() { vfs.Register(vfsName, onlooker{}) })

func readOnce(path string, keys []string) (map[string]string, error) {
	db, err := sqlite3.OpenFlags("file:"+url.PathEscape(path)+"?vfs="+vfsName, sqlite3.OPEN_READONLY|sqlite3.OPEN_URI)
	if err != nil {
		return nil, err
	}
	defer db.Close()
	// In this mode SQLite indexes the log in memory, and not in the file that it would share with the editor.
	if err := db.Exec("PRAGMA locking_mode = EXCLUSIVE"); err != nil {
		return nil, err
	}
	query, _, err := db.Prepare("SELECT value FROM ItemTable WHERE key = ?")
	if errors.Is(err, sqlite3.ERROR) {
		return nil, nil // The editor has not made its table yet.
	} else if err != nil {
		return nil, err
	}
	defer query.Close()
	values := map[string]string{}
	for _, key := range keys {
		if err := query.BindText(1, key); err != nil {
			return nil, err
		}
		if query.Step() {
			values[key] = query.ColumnText(0)
		}
		if err := errors.Join(query.Err(), query.Reset()); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// onlooker is a file system for SQLite that only reads. A log that does not exist reads as an empty one.
type onlooker struct{}

func (onlooker) Open(name string, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, err := os.Open(name)
	if errors.Is(err, fs.ErrNotExist) && flags&vfs.OPEN_WAL != 0 {
		file, err = os.Open(os.DevNull)
	}
	if err != nil {
		return nil, flags, sqlite3.CANTOPEN
	}
	return readOnlyFile{file}, flags&^(vfs.OPEN_READWRITE|vfs.OPEN_CREATE) | vfs.OPEN_READONLY, nil
}

func (onlooker) Access(name string, _ vfs.AccessFlag) (bool, error) {
	info, err := os.Stat(name)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0, nil
}

func (onlooker) Delete(string, bool) error                { return nil }
func (onlooker) FullPathname(name string) (string, error) { return name, nil }

// A readOnlyFile was opened for reading, so the writing methods of os.File fail.
type readOnlyFile struct{ *os.File }

func (f readOnlyFile) Size() (int64, error) {
	info, err := f.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// CheckReservedLock claims that a writer is at work, so that SQLite does not try to roll its journal back.
func (readOnlyFile) CheckReservedLock() (bool, error)                { return true, nil }
func (readOnlyFile) Sync(vfs.SyncFlag) error                         { return nil }
func (readOnlyFile) Lock(vfs.LockLevel) error                        { return nil }
func (readOnlyFile) Unlock(vfs.LockLevel) error                      { return nil }
func (readOnlyFile) SectorSize() int                                 { return 0 }
func (readOnlyFile) DeviceCharacteristics() vfs.DeviceCharacteristic { return 0 }
