package servermap

import (
	"mcpbudget/internal/entry"
	"mcpbudget/internal/lists"
)

// MapCommands gives each entry that runs our proxy the command that choose returns for its name and its present one.
func (m *Map) MapCommands(choose func(name, command string) string) error {
	if !m.Config.Exists() {
		return nil
	}
	doc, err := m.Config.Open()
	if err != nil {
		return err
	}
	m.servers = doc.Root.Get(m.keys...)
	for _, name := range lists.AppendNew(nil, m.servers.Keys()...) {
		proxy, err := entry.ProxyIn(m.servers.Get(name))
		m.reportFailure(name, err)
		if proxy == nil {
			continue
		}
		current, _ := entry.CommandIn(m.servers.Get(name))
		if command := choose(name, current); command != current {
			m.edit(name).SetCommand(command, *proxy)
		}
	}
	return nil
}
