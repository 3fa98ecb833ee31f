package catalog

import (
	"os"
	"path/filepath"

	"mcpbudget/internal/atomicfile"
	"mcpbudget/internal/upstream"
)

// NoteStop records whether a session's server, which has just been stopped, had to be killed.
//
// Killing a launcher may leave the server itself running: the container of a `docker run` outlives that command.
// This depends on the program and not on its variables or project, so one record serves a whole command line.
func (e Entry) NoteStop(session *upstream.Session) {
	switch {
	case e.folder == "":
	case session.Forced():
		_ = atomicfile.Private(e.forcedMark(), nil) // Without the mark, each proxy finds out for itself.
	default:
		_ = os.Remove(e.forcedMark())
	}
}

// Forced reports whether the server had to be killed the last time that it was stopped.
func (e Entry) Forced() bool {
	_, err := os.Stat(e.forcedMark())
	return e.folder != "" && err == nil
}

func (e Entry) forcedMark() string { return filepath.Join(e.folder, "forced") }
