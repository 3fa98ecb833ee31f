package atomicfile

import (
	"errors"
	"slices"
	"time"
)

const (
	heldTimeout = 2 * time.Second
	heldPoll    = 50 * time.Millisecond
)

// RetryWhileHeld repeats an operation on a file, for up to two seconds, while it fails because another program has the
// file open. On Windows, virus scanners and indexers open each file for a moment after it is written.
func RetryWhileHeld(operation func() error) error {
	deadline := time.Now().Add(heldTimeout)
	for {
		err := operation()
		held := slices.ContainsFunc(heldErrors, func(target error) bool { return errors.Is(err, target) })
		if !held || !time.Now().Before(deadline) {
			return err
		}
		time.Sleep(heldPoll)
	}
}
