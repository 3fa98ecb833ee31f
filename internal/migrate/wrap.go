package migrate

import (
	"errors"
	"fmt"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/splice"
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
func (def definition) wrap(command string, proxy launch.Proxy) error {
	if urlKeyIn(def.Node, def.in.format) != "" {
		return def.wrapRemote(command, proxy)
	}
	if args := def.Get("args"); !args.IsString() && args.Text() == "null" {
		def.Delete("args")
	}
	if !def.Get("command").IsString() || def.Get("args") != nil && !def.Get("args").IsArray() {
		return errors.New("its command and arguments are not both written in this entry")
	}
	args := def.Get("args")
	if args == nil {
		args = def.Add(def.Index("command")+1, "args", "[]")
	} else {
		args.Mark()
	}
	// The command is moved, not written again, so that it keeps its spelling.
	args.Prepend(append(def.strings(append(proxy.Args(command), "--")), def.Replace("command", def.String(command)))...)
	return nil
}

func (def definition) strings(texts []string) []*splice.Node {
	nodes := make([]*splice.Node, len(texts))
	for at, text := range texts {
		nodes[at] = def.String(text)
	}
	return nodes
}

// unwrap takes our proxy out of an entry, however often it is there. A hub is no wrapped server, and stays.
func (def definition) unwrap() error {
	for {
		proxy, err := proxyIn(def.Node)
		if proxy == nil || proxy.FromConfig() {
			return err
		}
		if len(proxy.Command) > 0 {
			def.unwrapCommand(len(proxy.Command))
		} else if err := def.unwrapRemote(*proxy); err != nil {
			return err
		}
		def.dropMetaTools(*proxy)
	}
}

// unwrapCommand takes the server's command line from the last count arguments.
func (def definition) unwrapCommand(count int) {
	args := def.Get("args")
	def.Replace("command", args.At(args.Len()-count))
	if count == 1 {
		def.empty("args")
		return
	}
	for args.Len() >= count {
		args.Remove(0)
	}
}

// empty clears a member that holds nothing but ours, and removes it unless the user's entry had it.
func (def definition) empty(key string) {
	had := def.Get(key).Empty()
	if original := def.in.original(def.name); original != nil {
		had = original.Get(key) != nil
	}
	if !had {
		def.Delete(key)
	}
}

func (def definition) dropMetaTools(proxy launch.Proxy) {
	list := def.Get(def.in.format.IncludeKey)
	for at := 0; list.IsArray() && at < list.Len(); {
		if proxy.OnlyForMeta(list.At(at).Text()) {
			list.Remove(at)
		} else {
			at++
		}
	}
}

// setCommand changes the binary that an entry of ours runs. It also gives a remote server's proxy
// the variables for the network, if the entry was written without them.
func (def definition) setCommand(command string) error {
	proxy, err := proxyIn(def.Node)
	if err != nil {
		return fmt.Errorf("%s: %w", def.name, err)
	}
	if proxy != nil && len(proxy.Command) == 0 && !proxy.FromConfig() {
		def.forwardNetwork(proxy.BearerEnv)
	}
	if def.Get("command").Text() == command {
		return nil
	}
	def.Replace("command", def.String(command))
	if args := def.Get("args"); !launch.Runs(command, args.Strings()) {
		first := args.Remove(0)
		args.Prepend(first, def.String(proxy.Args(command)[1]))
	}
	return nil
}
