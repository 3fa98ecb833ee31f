package rewrite

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/rewrite/internal/splice"
)

// A definition is one entry being edited.
type definition struct {
	*splice.Node
	in   *serverMap
	name string
}

// edit returns the entry of this name in the config, and records that it may change.
func (m *serverMap) edit(name string) definition {
	m.config.touch(m.keysOf(name)...)
	return definition{m.servers.Get(name), m, name}
}

// proxyIn returns nil for an entry that does not run our proxy.
func proxyIn(entry *splice.Node) (*launch.Proxy, error) {
	args := entry.Get("args").Strings()
	if !launch.Runs(entry.Get("command").Text(), args) {
		return nil, nil
	}
	proxy, err := launch.Parse(args)
	if err != nil {
		return nil, errors.New("its arguments to the proxy are not ones that this release knows; correct them by hand")
	}
	return &proxy, nil
}

// wrap makes an entry that does not run our proxy run it with these options, which name no server yet.
func (e definition) wrap(command string, proxy launch.Proxy) error {
	if urlKeyIn(e.Node, e.in.format) != "" {
		return e.wrapRemote(command, proxy)
	}
	if args := e.Get("args"); !args.IsString() && args.Text() == "null" {
		e.Delete("args")
	}
	if !e.Get("command").IsString() || e.Get("args") != nil && !e.Get("args").IsArray() {
		return errors.New("its command and arguments are not both written in this entry")
	}
	args := e.Get("args")
	if args == nil {
		args = e.Add(e.Index("command")+1, "args", "[]")
	} else {
		args.Mark()
	}
	// The command is moved, not written again, so that it keeps its spelling.
	args.Prepend(append(e.strings(append(proxy.Args(command), "--")), e.Replace("command", e.String(command)))...)
	return nil
}

func (e definition) strings(texts []string) []*splice.Node {
	nodes := make([]*splice.Node, len(texts))
	for at, text := range texts {
		nodes[at] = e.String(text)
	}
	return nodes
}

// unwrap takes our proxy out of an entry, however often it is there. A hub is no wrapped server, and stays.
func (e definition) unwrap() error {
	for {
		proxy, err := proxyIn(e.Node)
		if proxy == nil || proxy.FromConfig() {
			return err
		}
		if len(proxy.Command) > 0 {
			e.unwrapCommand(len(proxy.Command))
		} else if err := e.unwrapRemote(*proxy); err != nil {
			return err
		}
		e.dropMetaTools(*proxy)
	}
}

// unwrapCommand takes the server's command line from the last count arguments.
func (e definition) unwrapCommand(count int) {
	args := e.Get("args")
	e.Replace("command", args.At(args.Len()-count))
	if count == 1 {
		e.empty("args")
		return
	}
	for args.Len() >= count {
		args.Remove(0)
	}
}

// empty clears a member that holds nothing but ours, and removes it unless the user's entry had it.
func (e definition) empty(key string) {
	had := e.Get(key).Empty()
	if original := e.in.original(e.name); original != nil {
		had = original.Get(key) != nil
	}
	if !had {
		e.Delete(key)
	}
}

// admitMetaTools lets the meta-tools through the client's include filter. The proxy's --include then holds it.
func (e definition) admitMetaTools() {
	if list := e.Get(e.in.format.IncludeKey); list.IsArray() {
		listed := list.Strings()
		missing := slices.DeleteFunc(launch.MetaTools(), func(name string) bool { return slices.Contains(listed, name) })
		list.Prepend(e.strings(missing)...)
	}
}

func (e definition) dropMetaTools(proxy launch.Proxy) {
	list := e.Get(e.in.format.IncludeKey)
	for at := 0; list.IsArray() && at < list.Len(); {
		if proxy.OnlyForMeta(list.At(at).Text()) {
			list.Remove(at)
		} else {
			at++
		}
	}
}

// setCommand changes the binary that an entry of ours runs, and nothing else.
func (e definition) setCommand(command string) error {
	proxy, err := proxyIn(e.Node)
	if err != nil {
		return fmt.Errorf("%s: %w", e.name, err)
	}
	if e.Get("command").Text() == command {
		return nil
	}
	e.Replace("command", e.String(command))
	if args := e.Get("args"); !launch.Runs(command, args.Strings()) {
		first := args.Remove(0)
		args.Prepend(first, e.String(proxy.Args(command)[1]))
	}
	return nil
}

// startupTimeout returns how long the client lets the server take to start, or zero if the entry does not say.
// Behind the proxy the server starts later, and the proxy has to allow as much.
func startupTimeout(entry *splice.Node) time.Duration {
	var longest time.Duration
	for key, unit := range map[string]time.Duration{"startup_timeout_sec": time.Second, "startup_timeout_ms": time.Millisecond, "startupTimeoutSec": time.Second} {
		if count, err := strconv.ParseFloat(entry.Get(key).Text(), 64); err == nil && count < 1e9 {
			longest = max(longest, time.Duration(count*float64(unit)))
		}
	}
	return longest
}
