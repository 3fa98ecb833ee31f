package proxy

import (
	"cmp"
	"strings"

	"mcpbudget/internal/backend"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/search"
	"mcpbudget/internal/wire"
)

// maxInstructions is how many characters of a server's instructions a search shows, as many as Claude Code would.
const maxInstructions = 4096

// searchTools searches without the lock: the first search builds the index, which must not hold up other calls.
func (p *proxy) searchTools(c *call, query search.Query) *backend.Obstacle {
	named := cmp.Or(p.serverNamed(query.Server), p.serverNamed(strings.TrimSpace(query.Text)))
	if obstacle := cmp.Or(p.checkKnown(named), p.pool.CheckListed(nil)); obstacle != nil {
		return obstacle
	}
	v := p.shown()
	c.state = searching
	go func() {
		answer := v.Search(query)
		p.pool.Do(func() {
			if c.state == searching {
				p.enqueue(c, p.answerSearch(c, answer, named))
			}
		})
	}()
	return nil
}

func (p *proxy) answerSearch(c *call, answer search.Answer, named *backend.Server) *backend.Obstacle {
	p.noteGarbage()
	if answer.Unknown {
		if obstacle := p.listForName(c, named); obstacle != nil {
			return obstacle
		}
	}
	p.seen.Add(answer)
	text := strings.TrimRight(answer.Text, "\n") + p.introductions(answer.Hits) + p.absentees()
	return p.succeed(c, wire.WithText("{}", text))
}

// suggestNames fails a call of an unknown name. That needs the index too.
func (p *proxy) suggestNames(c *call, name string) *backend.Obstacle {
	v := p.shown()
	c.state = searching
	go func() {
		text := v.Suggest(name)
		p.pool.Do(func() { p.fail(c, text+p.absentees()) })
	}()
	return nil
}

// introductions returns the instructions of a hub's servers that have their first hit, as comment lines.
func (p *proxy) introductions(hits []*search.Tool) string {
	var text strings.Builder
	for _, hit := range hits {
		s := p.serverNamed(hit.Server)
		if s == nil || s.Catalog() == nil || p.introduced[s.Name] {
			continue
		}
		p.introduced[s.Name] = true
		instructions := plain.Shorten(strings.TrimSpace(s.Catalog().Instructions), maxInstructions)
		if instructions == "" {
			continue
		}
		text.WriteString("\n# Instructions of " + plain.Line(s.Name) + ":")
		for line := range strings.Lines(instructions) {
			line = plain.Line(line)
			if line != "" {
				text.WriteString("\n# " + line)
			}
		}
	}
	return text.String()
}

// absentees returns a comment line for each server whose tools are not known.
func (p *proxy) absentees() string {
	var text strings.Builder
	for _, s := range p.pool.Servers() {
		switch {
		case s.Learning():
			text.WriteString("\n# " + plain.Line(s.Name) + " is still starting; search for its name to wait for it.")
		case s.Catalog() == nil:
			text.WriteString("\n# " + plain.Line(s.Name) + " is unavailable; search for its name to see why.")
		}
	}
	return text.String()
}
