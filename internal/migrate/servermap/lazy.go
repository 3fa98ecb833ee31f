package servermap

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/edit"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lazyfile"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/migrate/gitignore"
	"mcpbudget/internal/splice"
)

// orderKey is the list, in a lazy file's marker, that holds the config's names in their order before the move.
const orderKey = "order"

var errImmovable = errors.New("it is written in a form that cannot move to another file")

// lazyFile returns the config's lazy file, which need not exist.
func (m *Map) lazyFile() (*edit.File, error) {
	if m.lazy != nil {
		return m.lazy, nil
	}
	path := lazyfile.Path(m.Config.Path)
	lazy, err := m.set.draft.Read(path)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be read: %w", path, err)
	}
	lazy.Format = &edit.Format{Syntax: m.Config.Format.Syntax, MarkerKeys: lazyfile.MarkerKeys}
	lazy.Shared, lazy.ModelPath = m.Config.Shared, m.Config.RealPath
	lazy.DependsOn(m.Config)
	m.lazy = lazy
	return lazy, nil
}

// openLazy returns the root of the lazy file, or nil if there is no such file.
func (m *Map) openLazy() (*splice.Node, error) {
	lazy, err := m.lazyFile()
	if err != nil || !lazy.Exists() {
		return nil, err
	}
	doc, err := lazy.Open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", lazy.Path, err)
	}
	if version, _ := strconv.Atoi(m.marker().Get("version").Text()); version > lazyfile.Version {
		return nil, fmt.Errorf("a newer mcpbudget wrote %s", lazy.Path)
	}
	return doc.Root, nil
}

func (m *Map) openBoth() error {
	if err := m.open(); err != nil {
		return err
	}
	_, err := m.openLazy()
	return err
}

// moved returns the lazy file's map of servers. It is nil until openLazy finds a file.
func (m *Map) moved() *splice.Node { return m.lazy.Get(m.keys...) }

// marker returns the table beside that map, in which we keep what we know about its entries.
func (m *Map) marker() *splice.Node { return m.lazy.Get(lazyfile.MarkerKeys(m.keys)...) }

// startLazyFile makes sure that there is a lazy file, with a map and a marker.
func (m *Map) startLazyFile() error {
	root, err := m.openLazy()
	if err != nil {
		return err
	}
	if root == nil {
		if err := gitignore.Match(m.set.draft, m.lazy, m.Config); err != nil {
			return err
		}
		m.lazy.Create(m.Config)
	}
	parent := m.lazy.Get().TableAt(m.keys[:len(m.keys)-1]...)
	if parent == nil {
		return errNoTable
	}
	if m.marker() == nil {
		parent.Add(0, lazyfile.Marker, fmt.Sprintf(`{"version":%d}`, lazyfile.Version))
	}
	table := parent.TableAt(m.keys[len(m.keys)-1])
	if table == nil {
		return errNoTable
	}
	return nil
}

// MoveOut takes an entry from the config to the lazy file, for the hub or, if isolated, for agents alone. It follows Edit.
func (m *Map) MoveOut(name string, isolated bool) error {
	if len(m.keys) == 0 || !m.servers.CanCut(name) {
		return errImmovable
	}
	if err := m.startLazyFile(); err != nil {
		return err
	}
	copied := m.moved().Get(name)
	if copied != nil && !splice.Equal(copied, m.servers.Get(name)) {
		return fmt.Errorf("%s has another server of this name", filepath.Base(m.lazy.Path))
	}
	if !m.ordered {
		m.order, m.ordered = mergeOrder(m.marker().Get(orderKey).Strings(), m.servers.Keys()), true
		m.marker().SetList(orderKey, m.order)
	}
	m.Config.Touch(m.keysOf(name)...)
	item := m.servers.Cut(name)
	if m.Has(name) {
		return errors.New("its name is in the file twice")
	}
	if copied == nil {
		m.moved().Paste(m.moved().Len(), item)
	}
	m.setIsolated(name, isolated)
	return nil
}

// mergeOrder adds to an earlier order the names that it lacks, each after the one that it follows now.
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

// SetIsolated says whether an entry of the lazy file is for agents alone, or for the hub.
func (m *Map) SetIsolated(name string, isolated bool) error {
	if err := m.openBoth(); err != nil {
		return err
	}
	m.setIsolated(name, isolated)
	return nil
}

func (m *Map) setIsolated(name string, isolated bool) {
	names := lists.Without(m.isolated(), name)
	if isolated {
		names = lists.AppendNew(m.isolated(), name)
	}
	if m.marker() != nil {
		m.marker().SetList(lazyfile.IsolatedKey, names)
	}
	m.lazy.Touch(m.keysOf(name)...)
}

func (m *Map) isolated() []string { return m.marker().Get(lazyfile.IsolatedKey).Strings() }

// MoveBack copies an entry from the lazy file to its old place in the config. Settle removes the original.
func (m *Map) MoveBack(name string) error {
	if err := m.openBoth(); err != nil {
		return err
	}
	moved, there := m.moved().Get(name), m.servers.Get(name)
	switch {
	case moved == nil:
		return errors.New("it is served from a file that migrate did not make")
	case there != nil && !splice.Equal(there, moved):
		return fmt.Errorf("%s and %s each have a server of this name; remove or rename one", filepath.Base(m.Config.Path), filepath.Base(m.lazy.Path))
	case there == nil && (!m.moved().CanCut(name) || !m.servers.CanPaste()):
		return errImmovable
	case there == nil:
		m.servers.Paste(m.placeFor(name), m.moved().Copy(name))
	}
	m.Config.Touch(m.keysOf(name)...)
	m.leaving = append(m.leaving, name)
	return nil
}

// DropCopy has the lazy file lose its copy of an entry that stays in the config, which a killed run can leave.
// It reports whether the map has a hub that needs updating for that.
func (m *Map) DropCopy(name string) (hubAffected bool) {
	if _, err := m.openLazy(); err != nil || m.moved().Get(name) == nil {
		return false
	}
	if err := m.open(); err != nil || !m.Has(name) {
		return false
	}
	own := m.entry(name, m.servers.Copy(name).Value())
	if err := own.Unwrap(); err != nil || !splice.Equal(own.Node, m.moved().Get(name)) {
		return false
	}
	m.leaving = append(m.leaving, name)
	return m.findHub().Name != ""
}

// placeFor returns the place after the entries that came before this one. One that never was in the config goes last.
func (m *Map) placeFor(name string) int {
	if m.order == nil {
		m.order = m.marker().Get(orderKey).Strings()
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
		earlier[other]--
		if earlier[other] >= 0 {
			place = index + 1
		}
	}
	return place
}

// LazyProxy returns the options with which a proxy serves these entries of the lazy file. A personal file is named by
// its absolute path. A project's is searched for upward from the working folder, and the entries' digest goes with it.
func (m *Map) LazyProxy(name string, servers []string) (launch.Proxy, error) {
	if _, err := m.openLazy(); err != nil {
		return launch.Proxy{}, err
	}
	proxy := launch.Proxy{Name: name, Config: m.lazy.Path, Client: m.format.Client, Servers: servers}
	if m.Scope != clients.Project {
		return proxy, nil
	}
	relative, err := filepath.Rel(m.project, m.lazy.Path)
	if err != nil {
		return proxy, fmt.Errorf("%s is not in a project", m.lazy.Path)
	}
	proxy.Config = filepath.ToSlash(relative)
	proxy.Digest, err = lazyfile.Digest(m.lazy.Path, m.lazy.Bytes(), m.keys, servers)
	return proxy, err
}

// Settle takes what has moved back out of the lazy files, and removes each one that this leaves empty.
// A lazy file gains its entries before the config is written, and loses them afterwards.
func (s *Set) Settle() {
	var lazyFiles []*edit.File
	for _, m := range s.All {
		lazy := m.lazy
		if lazy == nil {
			continue
		}
		if !slices.Contains(lazyFiles, lazy) {
			lazyFiles = append(lazyFiles, lazy)
			lazy.Stage = edit.LazyGains
		}
		if lazy.Rewound() {
			lazy.Stage = edit.LazyLosses
		}
		if len(m.leaving) == 0 {
			continue
		}
		if lazy.Stage == edit.LazyGains && lazy.Edited() {
			lazy.Interim = lazy.Bytes()
		}
		lazy.Stage = edit.LazyLosses
		m.dropLeaving()
	}
	for _, lazy := range lazyFiles {
		// A killed run may have removed the file and not git's rule for it.
		existed := lazy.Before != nil || len(lazy.Migrations()) > 0
		if existed && lazy.Bytes() == nil {
			gitignore.Forget(s.draft, lazy)
		}
	}
}

func (m *Map) dropLeaving() {
	for _, name := range m.leaving {
		m.moved().Cut(name)
		m.setIsolated(name, false)
	}
	if m.moved().Len() > 0 {
		return
	}
	root := m.lazy.Get()
	root.Get(m.keys[:len(m.keys)-1]...).Delete(lazyfile.Marker)
	for depth := len(m.keys); depth > 0 && root.Get(m.keys[:depth]...).Len() == 0; depth-- {
		root.Get(m.keys[:depth-1]...).Delete(m.keys[depth-1])
	}
	if root.Len() == 0 {
		m.lazy.SetText(nil, edit.LazyLosses)
	}
}
