package proxy

import (
	"context"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/atomicfile"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/era"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/replay"
	"mcpbudget/internal/userdir"
	"mcpbudget/internal/wire"
)

// A recording for the fast start is not taken from the live connection, whose answers depend on its past. It comes from a
// rehearsal: a fresh proxy that can start no server is given the lines with which the client opened its session.

const (
	// rehearsalDelay keeps a rehearsal out of the way of the client's start.
	rehearsalDelay = 250 * time.Millisecond
	// clockTick is the longest that two writes of a file can be apart and still leave the same time on it.
	clockTick = 20 * time.Millisecond
	// maxOpening is how many different lines are recorded.
	maxOpening = 32
	// recordingLife is the age at which a recording is removed. Its catalog is over a day old by then.
	recordingLife = 48 * time.Hour
	// placeholderID stands for the id in a rehearsed request.
	placeholderID = `"mcpbudget-7d1f0c52-id"`
)

// opening holds the lines of a session that may need no server.
type opening struct {
	mu    sync.Mutex
	lines []replay.Template
	timer *time.Timer
	// saving is held during a rehearsal.
	saving sync.Mutex
}

// opensSession reports whether clients send a method before any call. These are the ones whose answers no order changes.
func opensSession(method string) bool {
	switch method {
	case "initialize", "notifications/initialized", "server/discover", "subscriptions/listen", "logging/setLevel", "ping":
		return true
	}
	return listChanges[method] != ""
}

// noteOpening has a line recorded, unless one like it is. It runs without the lock.
func (p *proxy) noteOpening(line string) {
	if p.options.start.Launch == nil || line == "" {
		return
	}
	template := replay.Template{Before: line}
	if id := gjson.Get(line, "id"); id.Exists() {
		template = replay.Template{Before: line[:id.Index], After: line[id.Index+len(id.Raw):]}
	}
	o := &p.opening
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.lines) == maxOpening || slices.Contains(o.lines, template) {
		return
	}
	o.lines = append(o.lines, template)
	if o.timer != nil {
		o.timer.Stop()
	}
	o.timer = time.AfterFunc(rehearsalDelay, p.saveRecording)
}

// saveRecording records the opening, unless the stored recording has it and still holds. It runs without the lock, and
// once more at the proxy's end, since a server that has run may have left another catalog.
func (p *proxy) saveRecording() {
	o, started := &p.opening, p.options.start.Launch
	o.saving.Lock()
	defer o.saving.Unlock()
	o.mu.Lock()
	lines := o.lines
	o.mu.Unlock()
	if lines == nil || !p.config.Load().Repeatable() || covers(started.Load(), lines) {
		return
	}
	defer p.pool.Do(p.noteGarbage)
	// The first rehearsal names the files, and the second reads them after they were stamped. So no write goes unnoticed.
	draft := rehearse(p.options, lines)
	if draft == nil {
		return
	}
	stamped, ok := draft.stamp()
	recording := rehearse(p.options, lines)
	if !ok || recording == nil || !maps.EqualFunc(recording.paths, draft.paths, slices.Equal) {
		return
	}
	recording.Files = stamped
	if data := started.Seal(&recording.Recording, recording.variables); data != nil && len(data) <= replay.MaxBytes {
		pruneRecordings(started.Folder)
		_ = atomicfile.Private(started.Path, data) // Without it, the next start is an ordinary one.
	}
}

func covers(stored *replay.Recording, lines []replay.Template) bool {
	for at, line := range lines {
		if stored == nil {
			return false
		}
		if found, _ := stored.Find(line.Fill("1"), at == 0); found == nil {
			return false
		}
	}
	return true
}

// A rehearsal is a recording without stamps, and the files and the values of variables that it depends on.
type rehearsal struct {
	replay.Recording
	paths     map[replay.Check][]string
	variables []string
}

// stamp returns once any further write would change a file's stamp. It reports false if that would take too long.
func (r *rehearsal) stamp() (files replay.Files, ok bool) {
	var wait time.Duration
	for check, paths := range r.paths {
		for _, path := range paths {
			changed := files.Add(path, check)
			switch age := time.Since(changed).Abs(); {
			case changed.Nanosecond() == 0 && age < 2*time.Second:
				return "", false // This file system counts whole seconds, or pairs of them.
			case age < clockTick:
				wait = clockTick
			}
		}
	}
	time.Sleep(wait)
	return files, true
}

// rehearse returns nil if a proxy that started now would have more to do than to answer, even if that is only to warn.
func rehearse(live Options, lines []replay.Template) *rehearsal {
	variables := []string{"PWD"} // os.Getwd reads it.
	options := Options{
		Command: live.Command, Version: live.Version, Machine: live.Machine, ClientCommands: live.ClientCommands, Store: live.Store, Log: io.Discard,
	}
	options.Machine.Consulted = func(name string) { variables = append(variables, name) }
	// A pool that has been stopped starts no server.
	stopped, stop := context.WithCancel(context.Background())
	stop()
	p := newProxy(stopped, options)
	p.out.Close()
	if p.source.Load() != nil || !p.config.Load().Repeatable() {
		return nil
	}
	recording := &rehearsal{Recording: replay.Recording{StateDir: userdir.State(), Dir: options.Machine.Dir}}
	for at, line := range lines {
		answer, ok := p.rehearseLine(line, at == 0)
		if !ok {
			break
		}
		recording.Exchanges = append(recording.Exchanges, replay.Exchange{Request: line, Answer: answer})
	}
	config := p.config.Load()
	if recording.Exchanges == nil || !p.only().AtRest() || !config.Repeatable() || p.log.Used() {
		return nil
	}
	basis := p.only().Basis()
	recording.From, recording.Until = basis.From.UnixNano(), basis.Until.UnixNano()
	recording.Client, recording.Server = wire.Unquote(wire.Get(p.pool.Client().Info, "name")), p.only().Name
	watched, read := config.Files()
	recording.paths = map[replay.Check][]string{
		replay.Watched: watched, replay.Content: slices.Concat(read, basis.Files), replay.Presence: basis.Places,
	}
	variables = slices.Concat(variables, basis.Variables, decisiveVariables(options.Machine.Environ))
	recording.variables = slices.Compact(slices.Sorted(slices.Values(variables)))
	return recording
}

// decisiveVariables names those that count although nothing has looked at them: the entry may have come to set one.
// That leaves out those of a session, and the addresses of the clients' models, which local gateways change at every launch.
// The locale and the user's folders seldom change between launches, so they count too.
func decisiveVariables(environ []string) (names []string) {
	for _, pair := range environ {
		name, _, _ := strings.Cut(pair, "=")
		steady := launch.Match([]string{"LANG", "LC_*", "XDG_*_HOME", "XDG_*_DIRS"}, name)
		if (steady || !catalog.IsAmbient(name)) && name != "ANTHROPIC_BASE_URL" && name != "GOOGLE_GEMINI_BASE_URL" {
			names = append(names, name)
		}
	}
	return names
}

// rehearseLine returns the output for a line. It reports false, and the rehearsal must end, if the line needs a server
// or would change later answers. Only the first line may, and must, say who the client is.
func (p *proxy) rehearseLine(line replay.Template, first bool) (answer replay.Template, ok bool) {
	message, err := wire.Parse(line.Fill(placeholderID))
	switch {
	case err != nil || !opensSession(message.Method):
		return answer, false
	case line.After == "":
		return answer, !first && message.ID == "" && message.Method == "notifications/initialized"
	case message.ID != placeholderID || p.introducesClient(message) != first:
		return answer, false
	}
	var out strings.Builder
	p.pool.Do(func() { p.out = wire.NewWriter(&out) })
	p.accept(message, "")
	p.out.Close()
	<-p.out.Done()
	p.pool.Do(func() { ok = len(p.calls) == 0 })
	answer.Before, answer.After, _ = strings.Cut(out.String(), placeholderID)
	return answer, ok && strings.Count(out.String(), placeholderID) == 1 && strings.Count(out.String(), "\n") == 1
}

func (p *proxy) introducesClient(message wire.Message) (introduces bool) {
	p.pool.Do(func() {
		request, refusal := era.Read(message, p.pool.Client().Modern)
		introduces = refusal == "" && p.describesNewClient(&call{Request: request})
	})
	return introduces
}

func pruneRecordings(folder string) {
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > recordingLife {
			_ = os.Remove(filepath.Join(folder, file.Name()))
		}
	}
}
