package edit

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	lockInterval = 20 * time.Millisecond
	lockTimeout  = time.Minute
	// A client touches its lock while it holds it, and itself takes over one that is this old.
	staleClientLock = 10 * time.Second
)

// lockOurselves waits until no other mcpbudget of this user is applying a plan. A kill releases the lock.
func lockOurselves(ctx context.Context, state string) (unlock func(), err error) {
	if state == "" {
		return nil, errors.New("nothing was written: there is no home folder to keep backups in; set HOME")
	}
	if err := os.MkdirAll(state, 0o700); err != nil {
		return nil, fmt.Errorf("nothing was written: backups cannot be kept in %s: %w", state, cause(err))
	}
	ctx, cancel := context.WithTimeout(ctx, lockTimeout)
	defer cancel()
	lock := flock.New(filepath.Join(state, "apply.lock"))
	_, err = lock.TryLockContext(ctx, lockInterval)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, errors.New("nothing was written: another mcpbudget is still writing; run the command again when it ends")
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was written: %w", err)
	}
	return func() { _ = lock.Unlock() }, nil
}

// lockClient takes a client's lock on its own file, which is a folder that exists while it is held.
func lockClient(ctx context.Context, path string) (unlock func(), err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*staleClientLock)
	defer cancel()
	for {
		err := os.Mkdir(path, 0o700)
		if err == nil {
			return func() { _ = os.Remove(path) }, nil
		}
		if !errors.Is(err, fs.ErrExist) {
			return nil, fmt.Errorf("its lock %s cannot be taken: %w", path, cause(err))
		}
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > staleClientLock {
			if err := os.Remove(path); err == nil {
				continue
			}
		}
		select {
		case <-ctx.Done():
			return nil, fmt.Errorf("its client holds the lock %s; run the command again", path)
		case <-time.After(lockInterval):
		}
	}
}
