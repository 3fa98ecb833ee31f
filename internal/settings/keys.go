package settings

// A key is one member that an object may have, with the way to read it.
type key struct {
	name string
	read func(value)
}

// fileKeys, proxyKeys and serverKeys are the whole format. docs/mcpbudget.schema.json says the same to editors.
func (s *Settings) fileKeys() []key {
	return []key{
		{"$schema", func(v value) { v.text() }},
		{"budget", budgetInto(&s.Budget)},
		{"serverBudget", budgetInto(&s.ServerBudget)},
		{"contextBudget", budgetInto(&s.ContextBudget)},
		{"window", tokensInto(&s.Window, 1)},
		{"encoding", choiceInto(&s.Encoding, "o200k_base", "cl100k_base")},
		{"threshold", tokensInto(&s.Threshold, 0)},
		{"servers", func(v value) { v.each(s.readServer) }},
		{"rules", func(v value) { v.each(s.readRule) }},
		{"settings", func(v value) { v.object(s.proxyKeys()) }},
	}
}

func (s *Settings) proxyKeys() []key {
	return []key{
		{"mode", modeInto(&s.Mode)},
		{"idleTimeout", idleTimeoutInto(&s.IdleTimeout)},
		{"startupTimeout", startupTimeoutInto(&s.StartupTimeout)},
		{"logLevel", choiceInto(&s.LogLevel, "debug", "info", "warn", "error")},
		{"prefixTools", func(v value) {
			if on, ok := v.boolean(); ok {
				s.PrefixTools = on
			}
		}},
	}
}

func (s *Server) serverKeys() []key {
	return []key{
		{"lazy", func(v value) {
			if lazy, ok := v.boolean(); ok {
				s.Lazy = &lazy
			}
		}},
		{"mode", modeInto(&s.Mode)},
		{"pin", func(v value) { s.Pin = append(s.Pin, v.globs()...) }},
		{"budget", budgetInto(&s.Budget)},
		{"maxResult", resultLimitsInto(&s.MaxResult)},
		{"estimate", tokensInto(&s.Estimate, 1)},
		{"idleTimeout", idleTimeoutInto(&s.IdleTimeout)},
	}
}

func (s *Settings) readServer(name string, v value) {
	server := s.Servers[name]
	server.Place = v.place()
	v.object(server.serverKeys())
	s.Servers[name] = server
}

func (s *Settings) readRule(id string, v value) {
	s.Rules[id] = v.place()
	switch v.json.Raw {
	case `"off"`, "false":
		s.Off[id] = true
	case `"on"`, "true":
		delete(s.Off, id)
	default:
		v.want(`"off" or "on"`)
	}
}
