package proxy

import (
	"slices"
	"strings"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/wire"
)

// A server's process, or its session with us, may hold what earlier calls left there, such as an open transaction.
// When that is lost, the model must know before it acts on it.

// loseState records that what a run's calls have left in the server is gone.
func (r *run) loseState() {
	s := r.server
	if r.served && !r.session.Stateless() {
		s.reset, s.lostChanges = true, s.lostChanges || r.changed
	}
}

// admitToState is the last check of a call that is about to be sent with these params. With false, it has been answered.
func (p *proxy) admitToState(c *call, r *run, params string) bool {
	if r.session.StateLost() {
		r.loseState()
	}
	// Any other call runs, as it does when a client restarts a server, and its result carries the note.
	if r.server.lostChanges && c.method == "tools/call" && r.server.toolCalled(params).Destructive {
		p.withhold(c, r)
		return false
	}
	r.changed = r.changed || !r.server.onlyReads(c.method, params)
	return true
}

// withhold answers a call with the news of the loss, in place of running it.
func (p *proxy) withhold(c *call, r *run) {
	r.session.StateLost() // This loss is now told.
	r.server.reset, r.server.lostChanges = false, false
	p.failWithWaiting(c, r.server, "This call was not run: the "+r.server.Name+" server was restarted, so its state from earlier calls was reset, "+
		"such as an open transaction, page or session. Set up again whatever this call depends on, if anything, and repeat it.")
}

// onlyReads reports whether a request is known to leave nothing behind in the server that a restart would not restore.
func (s *server) onlyReads(method, params string) bool {
	if method == "tools/call" {
		return s.toolCalled(params).ReadOnly
	}
	return strings.HasSuffix(method, "/list") || slices.Contains([]string{
		"prompts/get", "resources/read", "resources/subscribe", "completion/complete", "tasks/get", "tasks/result",
	}, method)
}

// toolCalled returns the tool that the params of a call name, or the zero Tool.
func (s *server) toolCalled(params string) catalog.Tool {
	name := wire.Unquote(wire.Get(params, "name"))
	if at := slices.IndexFunc(s.catalog.Tools, func(tool catalog.Tool) bool { return tool.Name == name }); at >= 0 {
		return s.catalog.Tools[at]
	}
	return catalog.Tool{}
}

func hasOutputSchema(tool catalog.Tool) bool {
	return wire.IsObject(wire.Get(tool.Raw, "outputSchema"))
}

// withResetNote adds the note to the first result of a tool after a restart.
func withResetNote(c *call, r *run, result string) string {
	s := r.server
	if r.session.StateLost() {
		r.loseState()
	}
	if !s.reset || c.task {
		return result
	}
	note := "Note: the " + s.Name + " server was restarted before this call, so its state from earlier calls was reset."
	s.reset = false
	// Claude Code shows its model only the structured part, if there is one. A schema may forbid another member there.
	switch structured := wire.Get(result, "structuredContent"); {
	case structured == "":
		s.lostChanges = false
	case wire.IsObject(structured) && !hasOutputSchema(s.toolCalled(c.sent)):
		s.lostChanges = false
		result = wire.Set(result, "structuredContent", wire.Set(structured, launch.Program, wire.Quote(note)))
	}
	return withText(result, note)
}
