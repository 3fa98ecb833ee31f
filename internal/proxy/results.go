package proxy

import (
	"mcpbudget/internal/backend"
	"mcpbudget/internal/proxylog"
	"mcpbudget/internal/results"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/wire"
)

// A resultLimit is the limit on one call's result, with the tool that its preview names. The zero value is no limit.
type resultLimit struct {
	tokens int
	reader string
}

// limitOn returns no limit while the client's list is from before it was set:
// the client would not have the reader, or would hold the preview to the tool's outputSchema.
func (p *proxy) limitOn(route surface.Route, v *view) resultLimit {
	if p.listed != nil {
		asListed, listed := p.listed.Direct(route.Name)
		if p.listed.Reader != v.Reader || (listed && asListed.MaxResult == 0) {
			return resultLimit{}
		}
	}
	return resultLimit{route.MaxResult, v.Reader}
}

// limited returns a result or its preview. It runs without the lock.
func (p *proxy) limited(c *call, result string) string {
	if !results.MayExceed(result, c.limit.tokens) {
		return result
	}
	result, err := p.results.Limit(result, c.limit.tokens, c.limit.reader)
	if err != nil {
		p.log.Printf(proxylog.Warn, "a result of %s passes whole, because it could not be kept: %v", c.tool.Name, err)
	}
	return result
}

// readResult answers without the lock, and starts no server.
func (p *proxy) readResult(c *call, arguments string) *backend.Obstacle {
	c.state = searching
	go func() {
		text, err := p.results.Read(arguments)
		p.pool.Do(func() {
			if err != nil {
				p.fail(c, err.Error())
			} else {
				p.succeed(c, wire.WithText("{}", text))
			}
			p.noteGarbage()
		})
	}()
	return nil
}
