package migrate

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/splice"
	"mcpbudget/internal/workspace"
)

// lazyOrder is the list, in a lazy file's marker, that holds the config's names in their order before the move.
const lazyOrder = "order"

// lazyFile returns the config's lazy file, which need not exist.
func (m *serverMap) lazyFile() (*file, error) {
	if m.lazy != nil {
		return m.lazy, nil
	}
	path := workspace.LazyPath(m.config.path)
	lazy, err := m.draft.readText(path)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", path, cause(err))
	}
	lazy.config, lazy.lazy, lazy.syntax, lazy.shared = true, true, m.config.syntax, m.config.shared
	lazy.modelPath, m.lazy = m.config.realPath, lazy
	lazy.dependsOn(m.config)
	return lazy, nil
}

// lazyRoot opens the lazy file. It is nil if there is none.
func (m *serverMap) lazyRoot() (*splice.Node, error) {
	lazy, err := m.lazyFile()
	if err != nil || lazy.content == nil && lazy.doc == nil {
		return nil, err
	}
	root, err := lazy.open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", lazy.path, err)
	}
	if version, _ := strconv.Atoi(m.marker().Get("version").Text()); version > workspace.LazyVersion {
		return nil, fmt.Errorf("a newer mcpbudget wrote %s", lazy.path)
	}
	return root, nil
}

// moved returns the lazy file's map of servers, and marker what stands beside it. Both are nil until lazyRoot finds a file.
func (m *serverMap) moved() *splice.Node { return m.inLazyFile(m.keys) }

func (m *serverMap) marker() *splice.Node { return m.inLazyFile(workspace.LazyMarkerKeys(m.keys)) }

func (m *serverMap) inLazyFile(keys []string) *splice.Node {
	if m.lazy == nil || m.lazy.doc == nil {
		return nil
	}
	return m.lazy.doc.Root.Get(keys...)
}

// startLazyFile makes sure of a lazy file that has a map and a marker.
func (m *serverMap) startLazyFile() error {
	root, err := m.lazyRoot()
	if err != nil {
		return err
	}
	if root == nil {
		rule, err := ignoreLike(m.lazy, m.config)
		if err == nil {
			err = m.draft.addIgnoreRule(rule, m.lazy)
		}
		if err != nil {
			return err
		}
		m.lazy.doc = m.config.doc.Blank()
		root = m.lazy.doc.Root
	}
	parent, err := tableAt(root, m.keys[:len(m.keys)-1])
	if err != nil {
		return err
	}
	if m.marker() == nil {
		parent.Add(0, workspace.LazyMarker, jsonObject("version", workspace.LazyVersion))
	}
	_, err = tableAt(root, m.keys)
	return err
}

// moveOut takes an entry from the config to the lazy file, for the hub or, if isolated, for agents alone.
func (m *serverMap) moveOut(name string, isolated bool) error {
	if len(m.keys) == 0 || !m.servers.CanCut(name) {
		return errors.New("it is written in a form that cannot move to another file")
	}
	if err := m.startLazyFile(); err != nil {
		return err
	}
	copied := m.moved().Get(name)
	if copied != nil && !splice.Equal(copied, m.servers.Get(name)) {
		return fmt.Errorf("%s has another server of this name", filepath.Base(m.lazy.path))
	}
	if !m.ordered {
		m.order, m.ordered = mergeOrder(m.marker().Get(lazyOrder).Strings(), m.servers.Keys()), true
		setList(m.marker(), lazyOrder, m.order)
	}
	m.config.touch(m.keysOf(name)...)
	item := m.servers.Cut(name)
	if m.servers.Get(name) != nil {
		return errors.New("its name is in the file twice")
	}
	if copied == nil {
		m.moved().Paste(m.moved().Len(), item)
	}
	m.setIsolated(name, isolated)
	return nil
}

// mergeOrder adds the names that earlier lacks, each after the one that it follows now.
// Those that follow the hub, which stands last, come last.
func mergeOrder(earlier, now []string) []string {
	if len(earlier) == 0 {
		return now
	}
	at := len(earlier)
	for _, name := range now {
		if known := slices.Index(earlier, name); known >= 0 {
			at = known + 1
		} else if isHubName(name) {
			at = len(earlier)
		} else {
			earlier, at = slices.Insert(earlier, at, name), at+1
		}
	}
	return earlier
}

// setIsolated says whether an entry of the lazy file is for agents alone.
func (m *serverMap) setIsolated(name string, isolated bool) {
	names := m.isolated()
	if isolated {
		names = appendNew(names, name)
	} else {
		names = slices.DeleteFunc(names, func(other string) bool { return other == name })
	}
	if m.marker() != nil {
		setList(m.marker(), workspace.LazyIsolated, names)
	}
	m.lazy.touch(m.keysOf(name)...)
}

func (m *serverMap) isolated() []string { return m.marker().Get(workspace.LazyIsolated).Strings() }

// moveBack copies an entry from the lazy file to its old place in the config. settleLazyFiles removes the original.
func (m *serverMap) moveBack(name string) error {
	if _, err := m.lazyRoot(); err != nil {
		return err
	}
	moved, there := m.moved().Get(name), m.servers.Get(name)
	switch {
	case moved == nil:
		return errors.New("it is served from a file that migrate did not make")
	case there != nil && !splice.Equal(there, moved):
		return fmt.Errorf("%s and %s each have a server of this name; remove or rename one", filepath.Base(m.config.path), filepath.Base(m.lazy.path))
	case there == nil && (!m.moved().CanCut(name) || !m.servers.CanPaste()):
		return errors.New("it is written in a form that cannot move to another file")
	case there == nil:
		m.servers.Paste(m.placeFor(name), m.moved().Copy(name))
	}
	m.config.touch(m.keysOf(name)...)
	m.leaving = append(m.leaving, name)
	return nil
}

// placeFor returns the place after the entries that came before this one. One that never was in the config goes last.
func (m *serverMap) placeFor(name string) int {
	if m.order == nil {
		m.order = m.marker().Get(lazyOrder).Strings()
	}
	at := slices.Index(m.order, name)
	if at < 0 {
		return m.servers.Len()
	}
	// A name that the config repeats stands in the order as often, and each time counts once.
	earlier, place := map[string]int{}, 0
	for _, other := range m.order[:at] {
		earlier[other]++
	}
	for index, other := range m.servers.Keys() {
		if earlier[other]--; earlier[other] >= 0 {
			place = index + 1
		}
	}
	return place
}

// lazyProxy returns the options with which a proxy finds the lazy file: by its path if it is personal.
// In a project the path is searched for upward, and the digest of the named servers goes with it.
func (m *serverMap) lazyProxy(name string, servers []string) (launch.Proxy, error) {
	proxy := launch.Proxy{Name: name, Config: m.lazy.path, Client: m.format.Client, Servers: servers}
	if m.scope != workspace.Project {
		return proxy, nil
	}
	relative, err := filepath.Rel(m.project, m.lazy.path)
	if err != nil {
		return proxy, fmt.Errorf("%s is not in a project", m.lazy.path)
	}
	proxy.Config = filepath.ToSlash(relative)
	proxy.Digest, err = workspace.LazyDigest(m.lazy.path, m.lazy.bytes(), m.keys, servers)
	return proxy, err
}

// settleLazyFiles takes out what has moved back, and removes each lazy file that this leaves empty.
func (d *draft) settleLazyFiles() {
	for _, m := range d.maps {
		if lazy := m.lazy; lazy != nil && lazy.stage == configs {
			lazy.stage = lazyGains
			if lazy.rewound {
				lazy.stage = lazyLosses
			}
		}
		if len(m.leaving) == 0 {
			continue
		}
		if lazy := m.lazy; lazy.stage == lazyGains {
			if lazy.stage = lazyLosses; !sameContent(lazy.bytes(), lazy.before) {
				lazy.interim = lazy.bytes()
			}
		}
		m.dropLeaving()
	}
	for _, f := range slices.Clone(d.files) {
		// A killed run may have removed the file and not its rule.
		if f.lazy && (f.before != nil || len(f.migrations()) > 0) && f.bytes() == nil {
			d.dropIgnoreRules(f)
		}
	}
}

func (m *serverMap) dropLeaving() {
	for _, name := range m.leaving {
		m.moved().Cut(name)
		m.setIsolated(name, false)
	}
	if m.moved().Len() > 0 {
		return
	}
	root := m.lazy.doc.Root
	root.Get(m.keys[:len(m.keys)-1]...).Delete(workspace.LazyMarker)
	for depth := len(m.keys); depth > 0 && root.Get(m.keys[:depth]...).Len() == 0; depth-- {
		root.Get(m.keys[:depth-1]...).Delete(m.keys[depth-1])
	}
	if root.Len() == 0 {
		m.lazy.doc, m.lazy.content = nil, nil
	}
}
