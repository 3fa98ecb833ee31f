package proxy

import (
	"cmp"
	"slices"

	"mcpbudget/internal/backend"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/era"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/wire"
)

// describesNewClient reports whether a request says who the client is, and that differs from what the pool has.
func (p *proxy) describesNewClient(c *call) bool {
	if !c.Modern {
		return c.Method == "initialize"
	}
	known := p.pool.Client()
	return !p.legacy && (!known.Modern || known.Capabilities != c.Client.Capabilities)
}

// greet serves initialize and server/discover. A hub's handshake waits for no server, since one would hold up the rest.
func (p *proxy) greet(c *call) *backend.Obstacle {
	if s := p.only(); s != nil {
		if obstacle := s.CheckGreeting(); obstacle != nil {
			return obstacle
		}
	}
	p.greeted = true
	var instructions string
	if text := p.shown().Instructions; text != "" {
		instructions = wire.Quote(text)
	}
	if c.Modern {
		// Tasks of the legacy kind cannot be asked for in a modern request.
		return p.succeed(c, wire.Object(
			"supportedVersions", era.SupportedVersions(), "capabilities", wire.Set(p.capabilities(), "tasks", ""),
			"instructions", instructions, "_meta", wire.Object(wire.MetaServerInfo, p.serverInfo())))
	}
	p.legacy = true
	return p.succeed(c, wire.Object(
		"protocolVersion", wire.Quote(c.Client.Version), "capabilities", p.capabilities(),
		"serverInfo", p.serverInfo(), "instructions", instructions))
}

func (p *proxy) serverInfo() string {
	if s := p.only(); s != nil {
		return cmp.Or(s.Catalog().ServerInfo, wire.Object("name", wire.Quote(s.Name), "version", `"0"`))
	}
	return wire.Object("name", wire.Quote(launch.Program), "version", wire.Quote(cmp.Or(p.options.Version, "0")))
}

// capabilities are the server's own, except that any list can change: the next start may find another one.
func (p *proxy) capabilities() string {
	var all string
	if s := p.only(); s != nil {
		all = ownCapabilities(s.Catalog())
	} else {
		all = hubCapabilities(p.pool.Servers())
	}
	for _, list := range []string{"tools", "prompts", "resources"} {
		if own := wire.Get(all, list); wire.IsObject(own) && wire.Get(own, "listChanged") != "true" {
			all = wire.Set(all, list, wire.Set(own, "listChanged", "true"))
		}
	}
	return all
}

func ownCapabilities(known *catalog.Catalog) string {
	if len(known.Tools) > 0 && !known.Declares("tools") {
		return wire.Set(known.Capabilities, "tools", "{}")
	}
	return cmp.Or(known.Capabilities, "{}")
}

// hubCapabilities has what any server has, or may turn out to have.
func hubCapabilities(servers []*backend.Server) string {
	some := func(value string, path ...string) string {
		for _, s := range servers {
			known := s.Catalog()
			if s.Learning() || (known != nil && !slices.Contains([]string{"", "false", "null"}, wire.Get(known.Capabilities, path...))) {
				return value
			}
		}
		return ""
	}
	return wire.Object(
		"tools", "{}", "prompts", some("{}", "prompts"), "logging", some("{}", "logging"), "completions", some("{}", "completions"),
		"resources", some(wire.Object("subscribe", some("true", "resources", "subscribe")), "resources"))
}
