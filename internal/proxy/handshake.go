package proxy

import (
	"cmp"
	"slices"
	"strconv"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

// admit finds the era of a request. With false, the request has been refused.
func (p *proxy) admit(c *call) bool {
	var version, capabilities, info string
	for key, value := range wire.Members(c.meta) {
		switch key {
		case wire.MetaVersion:
			version = wire.Unquote(value)
		case wire.MetaCapabilities:
			capabilities = value
		case wire.MetaClientInfo:
			info = value
		}
	}
	switch {
	case c.method == "initialize" && version != wire.ModernVersion:
		return true
	case version == "" && c.method != "server/discover" && (!p.client.Modern || c.method == "ping"):
		return true
	case version != "" && !slices.Contains(wire.Versions(), version):
		data := wire.Object("supported", supportedVersions(), "requested", wire.Quote(version))
		p.reply(c, wire.Message{Error: wire.Object(
			"code", strconv.Itoa(wire.CodeUnsupportedVersion), "message", `"Unsupported protocol version"`, "data", data)})
		return false
	case version != "" && version != wire.ModernVersion && c.method != "server/discover":
		return true
	case version == "" || !wire.IsObject(capabilities):
		p.refuse(c, wire.CodeInvalidParams, "_meta needs "+wire.MetaVersion+" and "+wire.MetaCapabilities+", or send initialize first")
		return false
	case c.method == "initialize":
		p.refuse(c, wire.CodeNoMethod, "Method not found: initialize belongs to another revision of the protocol")
		return false
	}
	c.modern = true
	if !p.legacy && (!p.client.Modern || capabilities != p.client.Capabilities) {
		p.meet(upstream.Client{Modern: true, Info: info, Capabilities: capabilities})
	}
	return true
}

func supportedVersions() string {
	versions := wire.Versions()
	for at, version := range versions {
		versions[at] = wire.Quote(version)
	}
	return wire.Array(versions)
}

// meet records who the client is, serves the catalogs that its kind was last given, and has those in doubt confirmed.
func (p *proxy) meet(client upstream.Client) {
	p.client = client
	changed := false
	for _, s := range p.servers {
		before := s.catalog
		s.choose(client)
		changed = changed || s.catalog != before
		if p.mustRun(s) && s.run == nil {
			p.start(s)
		}
		p.confirmIfDoubtful(s)
	}
	if changed {
		p.reshape()
	}
}

func (p *proxy) initialize(c *call) {
	client := upstream.Client{Version: wire.Unquote(wire.Get(c.params, "protocolVersion"))}
	if client.Version == wire.ModernVersion || !slices.Contains(wire.Versions(), client.Version) {
		client.Version = wire.LegacyVersion
	}
	if info := wire.Get(c.params, "clientInfo"); wire.IsObject(info) {
		client.Info = info
	}
	if capabilities := wire.Get(c.params, "capabilities"); wire.IsObject(capabilities) {
		client.Capabilities = capabilities
	}
	p.meet(client)
	if !p.mayGreet(c) {
		return
	}
	p.legacy, p.greeted = true, true
	p.succeed(c, wire.Object(
		"protocolVersion", wire.Quote(client.Version), "capabilities", p.capabilities(),
		"serverInfo", p.serverInfo(), "instructions", p.instructions()))
	p.askWhatWaited()
}

// askWhatWaited passes on the requests that a server made before the client's handshake was answered.
func (p *proxy) askWhatWaited() {
	for _, s := range p.servers {
		if s.run == nil {
			continue
		}
		for _, q := range s.run.asked {
			if q.question == "" {
				q.question = p.ask(q.request.Method, q.request.Params, q.answer)
			}
		}
	}
}

func (p *proxy) discover(c *call) {
	if !p.mayGreet(c) {
		return
	}
	p.greeted = true
	// Tasks of the legacy kind cannot be asked for in a modern request.
	p.succeed(c, wire.Object(
		"supportedVersions", supportedVersions(), "capabilities", wire.Set(p.capabilities(), "tasks", ""),
		"instructions", p.instructions(), "_meta", wire.Object(wire.MetaServerInfo, p.serverInfo())))
}

func (p *proxy) serverInfo() string {
	name, version := launch.Program, p.options.Version
	if !p.hub {
		if info := p.servers[0].catalog.ServerInfo; info != "" {
			return info
		}
		name, version = p.servers[0].Name, ""
	}
	return wire.Object("name", wire.Quote(name), "version", wire.Quote(cmp.Or(version, "0")))
}

func (p *proxy) instructions() string {
	if text := p.shown().Instructions; text != "" {
		return wire.Quote(text)
	}
	return ""
}

// capabilities are the server's own, except that any list can change: the next start may find another one.
func (p *proxy) capabilities() string {
	capabilities := p.hubCapabilities
	if !p.hub {
		capabilities = p.servers[0].capabilities
	}
	all := capabilities()
	for _, list := range []string{"tools", "prompts", "resources"} {
		if own := wire.Get(all, list); wire.IsObject(own) && wire.Get(own, "listChanged") != "true" {
			all = wire.Set(all, list, wire.Set(own, "listChanged", "true"))
		}
	}
	return all
}

func (s *server) capabilities() string {
	if len(s.catalog.Tools) > 0 && !s.catalog.Declares("tools") {
		return wire.Set(s.catalog.Capabilities, "tools", "{}")
	}
	return cmp.Or(s.catalog.Capabilities, "{}")
}

// hubCapabilities has what any server has, or may turn out to have.
func (p *proxy) hubCapabilities() string {
	some := func(value string, path ...string) string {
		for _, s := range p.servers {
			if s.learning {
				return value
			}
			if s.catalog != nil && !slices.Contains([]string{"", "false", "null"}, wire.Get(s.catalog.Capabilities, path...)) {
				return value
			}
		}
		return ""
	}
	return wire.Object(
		"tools", "{}", "prompts", some("{}", "prompts"), "logging", some("{}", "logging"), "completions", some("{}", "completions"),
		"resources", some(wire.Object("subscribe", some("true", "resources", "subscribe")), "resources"))
}
