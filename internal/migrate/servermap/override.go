package servermap

import (
	"maps"
	"slices"

	"mcpbudget/internal/entry"
	"mcpbudget/internal/launch"
)

// PutOverride adds an override, or brings the one that there is in line. repeated holds the JSON of its other keys,
// with "" for one that it is not to have.
func (m *Map) PutOverride(command string, proxy launch.Proxy, repeated map[string]string) error {
	if err := m.open(); err != nil {
		return err
	}
	if !m.Has(proxy.Name) {
		m.servers.Add(m.servers.Len(), proxy.Name, entry.NewHub(m.format, command, proxy.Args(command), nil))
	}
	written := m.edit(proxy.Name)
	written.SetList("args", proxy.Args(command))
	written.SetCommand(command, proxy)
	for _, key := range slices.Sorted(maps.Keys(repeated)) {
		if written.Get(key).Text() == repeated[key] {
			continue
		}
		written.Delete(key)
		if repeated[key] != "" {
			written.Add(written.Len(), key, repeated[key])
		}
	}
	return nil
}

// Remove takes an entry out of the config.
func (m *Map) Remove(name string) error {
	_, err := m.Edit(name)
	if err == nil {
		m.servers.Delete(name)
	}
	return err
}
