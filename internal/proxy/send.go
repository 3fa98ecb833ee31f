package proxy

import (
	"errors"
	"strings"

	"mcpbudget/internal/backend"
	"mcpbudget/internal/era"
	"mcpbudget/internal/results"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

// send passes a call to a server. params are in the client's era.
func (p *proxy) send(c *call, s *backend.Server, params string) *backend.Obstacle {
	if obstacle := s.CheckReady(c.LogLevel() != ""); obstacle != nil {
		return obstacle
	}
	request := backend.Call{Method: c.Method, Retry: c.Retry}
	if c.tool != nil {
		if p.misinstructed[s] {
			return p.correctInstructions(c, s)
		}
		if obstacle := s.CheckTool(c.tool.Tool.Name); obstacle != nil {
			return obstacle
		}
		request.Tool = c.tool.Tool
	}
	var refusal string
	modernServer := s.Modern()
	request.Params, refusal = c.ParamsFor(modernServer, params, p.pool.Client(), p.pool.LogLevel())
	if refusal != "" {
		return p.reply(c, wire.Message{Error: refusal})
	}
	exchange, err := s.Send(request, func(response wire.Message, err error) {
		if c.limit.tokens > 0 && len(response.Result) > results.Bulky {
			// Keeping it takes a while, and this goroutine brings the server's other answers.
			go p.receive(c, modernServer, response, err)
		} else {
			p.receive(c, modernServer, response, err)
		}
	})
	if err != nil {
		return p.failWithWaiting(c, s, err.Error())
	}
	c.state, c.exchange = sent, exchange
	return nil
}

// correctInstructions answers c, and every other call of a tool that waits for the server, with its new instructions.
func (p *proxy) correctInstructions(c *call, s *backend.Server) *backend.Obstacle {
	delete(p.misinstructed, s)
	text := wire.NotRun + "the instructions of the " + s.Name + " server are not the ones that you were given. "
	if instructions := strings.TrimSpace(s.Catalog().Instructions); instructions == "" {
		text += "It now has none. Call again if the call is still right."
	} else {
		text += "Call again if the call is still right under the new ones:\n\n" + instructions
	}
	return p.failWithWaiting(c, s, text)
}

// receive takes a server's response, or the reason why there is none. It runs without the lock, so that the work on
// a large result holds up no other server. It reads only those fields of the call that are fixed once it is sent.
func (p *proxy) receive(c *call, modernServer bool, response wire.Message, err error) {
	resultType := era.ResultType(modernServer, response.Result)
	if c.tool != nil && resultType == era.Complete && wire.IsObject(response.Result) {
		if modernServer && !c.Modern {
			response.Result = era.LegacyToolResult(response.Result)
		}
		response.Result = p.limited(c, c.tool.ShapeResult(response.Result))
	}
	p.pool.Do(func() {
		switch {
		case c.state != sent:
		case errors.Is(err, upstream.ErrStateLost):
			p.failWithWaiting(c, c.exchange.Server, c.exchange.Withhold().Error())
		case err != nil:
			p.fail(c, c.exchange.Server.Name+": "+err.Error())
		case response.Error != "":
			p.relayError(c, modernServer, response)
		default:
			p.relayResult(c, modernServer, resultType, response)
		}
		p.noteGarbage()
	})
}

func (p *proxy) relayError(c *call, modernServer bool, response wire.Message) {
	c.exchange.Record(response, backend.NoFollowUp)
	var shaped bool
	if c.tool != nil {
		response, shaped = c.tool.ShapeError(response)
	}
	switch {
	case response.Error == "":
		p.succeed(c, response.Result)
	case shaped || modernServer:
		p.reply(c, response)
	default:
		p.reply(c, c.FromLegacyError(response))
	}
}

// relayResult keeps a result's bytes, unless the eras differ or the model needs to be told something.
func (p *proxy) relayResult(c *call, modernServer bool, resultType string, response wire.Message) {
	x := c.exchange
	x.Record(response, c.followUp(resultType, response.Result))
	if c.Method == "resources/subscribe" {
		p.addSubscription(wire.Unquote(wire.Get(c.Params, "uri")), x.Server)
	}
	if c.tool != nil && resultType == era.Complete && !c.Task && wire.IsObject(response.Result) {
		x.TellReset(func(note string) (visible bool) {
			response.Result, visible = c.tool.WithNote(response.Result, note)
			return visible
		})
	}
	switch {
	case resultType == era.InputRequired && !c.Modern:
		p.bridge.gatherInput(c, response.Result)
	case modernServer:
		p.reply(c, response)
	default:
		p.succeed(c, response.Result)
	}
}

func (c *call) followUp(resultType, result string) backend.FollowUp {
	switch {
	case resultType == era.InputRequired && c.Modern:
		return backend.RetryFollows
	case c.BecameTask(resultType, result):
		return backend.TaskFollows
	}
	return backend.NoFollowUp
}
