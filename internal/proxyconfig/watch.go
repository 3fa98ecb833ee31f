package proxyconfig

import "time"

const (
	// A burst is this many checks, each within burstGap of the last full one.
	burstChecks = 16
	burstGap    = 100 * time.Millisecond
	// saveTimeout is how long a file may stand empty while an editor writes it in place.
	saveTimeout = 500 * time.Millisecond
)

// A watcher tells whether any of some files has changed, by looking at each.
//
// During a burst of calls it asks the system in between, where the system can tell. It holds no such notifier
// at other times, since a user may have only so many and there is one proxy for each server.
type watcher struct {
	paths []string
	seen  []stamp
	// doubtful is true when a file was written so near its reading that the stamp may be of another write.
	doubtful bool

	looked   time.Time
	quick    int
	notifier *notifier
}

// newWatcher watches paths that were read at or after the given time.
func newWatcher(paths []string, read time.Time) *watcher {
	w := &watcher{paths: paths, seen: make([]stamp, len(paths))}
	for at, path := range paths {
		w.seen[at] = look(path)
		w.doubtful = w.doubtful || w.seen[at].near(read)
	}
	return w
}

// changed reports whether a file may differ from when it was read.
func (w *watcher) changed() bool {
	if w.doubtful {
		return true
	}
	switch {
	case time.Since(w.looked) > burstGap:
		w.quick = 0
	case w.notifier == nil:
		w.quick++
	case w.notifier.quiet():
		return false
	default:
		w.close()
	}
	if w.quick == burstChecks && w.notifier == nil {
		w.notifier = newNotifier(w.paths)
	}
	w.looked = time.Now()
	for at, path := range w.paths {
		if now := look(path); now != w.seen[at] && !now.midSave(w.seen[at]) {
			return true
		}
	}
	return false
}

// rest ends a burst that is over.
func (w *watcher) rest() {
	if time.Since(w.looked) > 2*burstGap {
		w.close()
	}
}

func (w *watcher) close() {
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

// midSave reports whether the file has only just been emptied. Reading it now would lift its rules or stop its servers.
func (s stamp) midSave(before stamp) bool {
	return s.exists && s.size == 0 && before.size > 0 && time.Since(time.Unix(0, s.written)).Abs() < saveTimeout
}

// near reports whether the file was written since a moment, or within a tick of its file system's clock before it.
func (s stamp) near(moment time.Time) bool {
	written, tick := time.Unix(0, max(s.written, s.changed)), 10*time.Millisecond
	if written.Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return s.exists && written.After(moment.Add(-tick)) && written.Before(time.Now().Add(tick))
}
