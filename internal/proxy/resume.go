package proxy

import (
	"io"
	"strings"

	"mcpbudget/internal/replay"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/wire"
)

// The requests that the fast start has answered are served again, to bring the connection to the state that the client
// knows. Their answers are not sent. The catalog or the settings may have changed meanwhile, so each is compared with
// the one that was given, and the client is told of a difference as it would have been by a proxy that ran all along.

// listChanges holds the notification that outdates each list.
var listChanges = map[string]string{
	"tools/list": wire.ToolsChanged, "prompts/list": wire.PromptsChanged,
	"resources/list": wire.ResourcesChanged, "resources/templates/list": wire.ResourcesChanged,
}

// resume runs without the lock, before any other input is read.
func (p *proxy) resume(answered []replay.Answered) {
	// The lists come last, so that every listener is there to hear of a change.
	for _, lists := range []bool{false, true} {
		for _, x := range answered {
			line := x.Request.Fill(x.ID)
			message, _ := wire.Parse(line) // It was parsed when it was recorded.
			if (listChanges[message.Method] != "") != lists {
				continue
			}
			p.noteOpening(line)
			if message.ID != "" {
				p.accept(message, x.Answer.Fill(x.ID))
			}
		}
	}
}

// compareWithGiven takes the answer to a call that the client has had one for.
func (p *proxy) compareWithGiven(c *call, response wire.Message) {
	switch {
	case c.Method == "initialize" || c.Method == "server/discover":
		// The client is connected, even if the server cannot be started now.
		p.greeted, p.legacy = true, p.legacy || !c.Modern
		if s := p.only(); s != nil && s.Catalog() != nil {
			p.misinstructed[s] = wire.Unquote(wire.Get(c.given, "result", "instructions")) != p.shown().Instructions
		}
	case listChanges[c.Method] != "" && string(response.Append(nil))+"\n" != c.given:
		if c.Method == "tools/list" {
			p.listed = &surface.Surface{} // A recorded list has no limit on results.
		}
		p.announce(listChanges[c.Method])
	}
}

// continueStreams puts what the fast start has left before the client's input and our output.
func (o *Options) continueStreams() {
	if o.start.Unread != "" {
		o.In = io.MultiReader(strings.NewReader(o.start.Unread), o.In)
	}
	if o.start.Unsent != "" {
		out := &laterWriter{o.Out, make(chan struct{})}
		go func() {
			defer close(out.ready)
			_, _ = io.WriteString(out.Writer, o.start.Unsent) // The next write fails too.
		}()
		o.Out = out
	}
}

// A laterWriter holds back its writes until ready is closed.
type laterWriter struct {
	io.Writer
	ready chan struct{}
}

func (w *laterWriter) Write(data []byte) (int, error) {
	<-w.ready
	return w.Writer.Write(data)
}
