package proxy

import (
	"cmp"
	"errors"
	"strings"

	"mcpbudget/internal/backend"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/era"
	"mcpbudget/internal/invoke"
	"mcpbudget/internal/wire"
)

func (p *proxy) listTools(c *call) *backend.Obstacle {
	if obstacle := p.pool.CheckListed(nil); obstacle != nil {
		return obstacle
	}
	v := p.shown()
	// A hub that hides its tools can name its servers before it knows them.
	if obstacle := p.pool.CheckLearned(false); obstacle != nil && !v.Hides() {
		return obstacle
	}
	tools := v.Tools()
	items := make([]string, len(tools))
	for at, tool := range tools {
		items[at] = tool.Raw
	}
	for at, route := range v.Listed {
		if item := &items[len(v.Meta)+at]; !c.Modern && v.catalogs[route.Server].Era == catalog.Modern {
			*item = era.LegacyTool(*item)
		}
	}
	p.listed = v.Surface
	return p.answerList(c, "tools", items)
}

func (p *proxy) callTool(c *call) *backend.Obstacle {
	v := p.shown()
	request, err := v.Read(c.Params)
	switch {
	case err != nil:
		return p.fail(c, err.Error())
	case request.Kind == invoke.Search:
		return p.searchTools(c, request.Query)
	case request.Kind == invoke.ReadResult:
		return p.readResult(c, request.Reading)
	case request.Kind == invoke.Through:
		var named *backend.Server
		if prefix, _, qualified := strings.Cut(request.Name, "/"); qualified {
			named = p.serverNamed(prefix)
		}
		if obstacle := p.checkKnown(named); obstacle != nil {
			return obstacle
		}
	}
	c.tool, err = v.Resolve(&request, p.seen)
	switch badName, isBadName := errors.AsType[*invoke.NameError](err); {
	case isBadName:
		return p.rejectName(c, &request, badName)
	case err != nil:
		return p.fail(c, err.Error())
	}
	c.limit = p.limitOn(c.tool.Route, v)
	return p.send(c, v.servers[c.tool.Server], c.tool.Params)
}

// checkKnown checks for the catalog of the server that a call names, or with nil for those of all.
func (p *proxy) checkKnown(named *backend.Server) *backend.Obstacle {
	if named != nil {
		return named.CheckCatalog()
	}
	return p.pool.CheckLearned(false)
}

// rejectName answers that a name leads to no tool, once no listing that is to come could change that.
func (p *proxy) rejectName(c *call, request *invoke.Request, badName *invoke.NameError) *backend.Obstacle {
	direct := request.Kind == invoke.Direct
	obstacle := p.pool.CheckListed(nil)
	if obstacle == nil && (direct || badName.Unknown) {
		obstacle = p.pool.CheckLearned(true)
	}
	if obstacle == nil && badName.Unknown {
		separator := "/"
		if direct {
			separator = "__"
		}
		prefix, _, _ := strings.Cut(request.Name, separator)
		obstacle = p.listForName(c, p.serverNamed(prefix))
	}
	switch {
	case obstacle != nil:
		return obstacle
	case direct:
		return p.refuse(c, wire.CodeInvalidParams, badName.Reason)
	case badName.Unknown:
		return p.suggestNames(c, request.Name)
	}
	return p.fail(c, badName.Reason)
}

// listForName gives a call of an unknown name one new listing, and returns the obstacle while that goes on.
// named is the server that the name can only belong to, or nil: a hub starts no server for a name that could be any one's.
func (p *proxy) listForName(c *call, named *backend.Server) *backend.Obstacle {
	named = cmp.Or(p.only(), named)
	if !c.relisted {
		c.relisted = true
		p.pool.ListAgain(named)
	}
	return p.pool.CheckListed(named)
}
