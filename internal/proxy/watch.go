package proxy

import "time"

const (
	// A burst is this many checks, each within burstGap of the last full one.
	burstChecks = 16
	burstGap    = 100 * time.Millisecond
)

// A watcher tells whether any of some files has changed, by looking at each.
//
// During a burst of calls it asks the system in between, where the system can tell. It holds no such notifier
// at other times, since a user may have only so many and there is one proxy for each server.
type watcher struct {
	paths []string
	seen  []stamp
	// recent holds the paths that were written so near their reading that another write might look the same.
	recent []string

	looked   time.Time
	quick    int
	notifier *notifier
}

// newWatcher watches paths that were read at or after the given time.
func newWatcher(paths []string, read time.Time) *watcher {
	w := &watcher{paths: paths, seen: make([]stamp, len(paths))}
	w.accept(read)
	return w
}

// accept takes the files as they are now for unchanged.
func (w *watcher) accept(read time.Time) {
	w.close()
	w.recent = nil
	for at, path := range w.paths {
		w.seen[at] = look(path)
		if !w.seen[at].exists {
			continue
		}
		written, tick := time.Unix(0, max(w.seen[at].written, w.seen[at].changed)), 10*time.Millisecond
		if written.Nanosecond() == 0 {
			tick = 2 * time.Second
		}
		if written.After(read.Add(-tick)) && written.Before(time.Now().Add(tick)) {
			w.recent = append(w.recent, path)
		}
	}
}

// changed returns the paths that may differ from when they were read.
func (w *watcher) changed() []string {
	if w.recent != nil {
		return append(w.compare(), w.recent...)
	}
	if time.Since(w.looked) > burstGap {
		w.quick = 0
	} else if w.notifier != nil {
		if w.notifier.quiet() {
			return nil
		}
		w.close()
	} else if w.quick++; w.quick == burstChecks {
		w.notifier = newNotifier(w.paths)
	}
	return w.compare()
}

func (w *watcher) compare() (changed []string) {
	w.looked = time.Now()
	for at, path := range w.paths {
		if w.seen[at] != look(path) {
			changed = append(changed, path)
		}
	}
	return changed
}

// rest ends a burst that is over.
func (w *watcher) rest() {
	if time.Since(w.looked) > 2*burstGap {
		w.close()
	}
}

func (w *watcher) close() {
	if w == nil {
		return
	}
	if w.notifier != nil {
		w.notifier.close()
	}
	w.notifier, w.quick = nil, 0
}

// size returns the bytes in all the files.
func (w *watcher) size() (total int64) {
	for _, seen := range w.seen {
		total += seen.size
	}
	return total
}

// A stamp changes when its file does. Times are Unix nanoseconds.
type stamp struct {
	exists                 bool
	size, written, changed int64
	file                   uint64
}
