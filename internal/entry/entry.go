// Package entry edits one server's entry in a config: it puts the proxy in front of the server, and takes it out again.
// The user's values are moved, never written anew, so that undoing an edit gives back their bytes.
package entry

import (
	"errors"
	"slices"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/splice"
)

// An Entry is one server's definition, being edited.
type Entry struct {
	*splice.Node
	Format *clients.Format
	// Shared is true in a project's file.
	Shared bool
	// Original returns the entry as it was before it was wrapped, or nil if that is not known.
	// It settles what the wrapped form no longer shows once a client has laid the file out anew.
	Original func() *splice.Node
}

// LaunchIn returns the table of an entry that has its command or its URL: the entry itself, or one nested in it.
func LaunchIn(node *splice.Node) *splice.Node {
	if nested := node.Get(clients.NestKey); nested.IsTable() && node.Get("command") == nil && node.Get("url") == nil {
		return nested
	}
	return node
}

// CommandIn returns an entry's program and its arguments, which may stand in one list.
func CommandIn(node *splice.Node) (command string, args []string) {
	node = LaunchIn(node)
	if words := node.Get("command").Strings(); len(words) > 0 {
		return words[0], words[1:]
	}
	return node.Get("command").Text(), node.Get("args").Strings()
}

// ProxyIn returns the options with which an entry runs our proxy, or nil if it does not run it.
func ProxyIn(node *splice.Node) (*launch.Proxy, error) {
	proxy, err := launch.Read(CommandIn(node))
	if err != nil {
		return nil, errors.New("its arguments to the proxy are not ones that this release knows; correct them by hand")
	}
	return proxy, nil
}

// Wrap makes the entry run our proxy, as command, with these options. The server itself is taken from the entry,
// and transport says how a remote one is reached. An entry that has these options already keeps its layout.
func (e Entry) Wrap(command string, proxy launch.Proxy, transport launch.Transport) error {
	if current, _ := ProxyIn(e.Node); current != nil && slices.Equal(proxy.Args(command), current.Args(command)) {
		e.SetCommand(command, proxy)
		return nil
	}
	if err := e.Unwrap(); err != nil {
		return err
	}
	proxy.Command, proxy.URL, proxy.URLEnv, proxy.HeaderEnv, proxy.BearerEnv = nil, "", "", nil, ""
	proxy.Transport = transport
	if urlKeyIn(e.Node, e.Format) != "" {
		return e.wrapRemote(command, proxy)
	}
	if words := e.Get("command"); words.IsArray() {
		words.Prepend(e.strings(slices.Concat([]string{command}, proxy.Args(command), []string{"--"}))...)
		return nil
	}
	if args := e.Get("args"); !args.IsString() && args.Text() == "null" {
		e.Delete("args")
	}
	if !e.Get("command").IsString() || (e.Get("args") != nil && !e.Get("args").IsArray()) {
		return errors.New("its command and arguments are not both written in this entry")
	}
	args := e.Get("args")
	if args == nil {
		args = e.Add(e.Index("command")+1, "args", "[]")
	} else {
		args.Mark()
	}
	serverCommand := e.Replace("command", e.String(command))
	args.Prepend(append(e.strings(append(proxy.Args(command), "--")), serverCommand)...)
	return nil
}

func (e Entry) strings(texts []string) []*splice.Node {
	nodes := make([]*splice.Node, len(texts))
	for at, text := range texts {
		nodes[at] = e.String(text)
	}
	return nodes
}

// Unwrap takes our proxy out of an entry, however often it is there. A hub is not a wrapped server, and stays.
func (e Entry) Unwrap() error {
	for {
		proxy, err := ProxyIn(e.Node)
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
func (e Entry) unwrapCommand(count int) {
	if words := e.Get("command"); words.IsArray() {
		for words.Len() > count {
			words.Remove(0)
		}
		return
	}
	args := e.Get("args")
	e.Replace("command", args.At(args.Len()-count))
	if count == 1 {
		e.clear("args")
		return
	}
	for args.Len() >= count {
		args.Remove(0)
	}
}

// clear empties a member that holds only our values, and removes it unless the user's entry had it.
func (e Entry) clear(key string) {
	had := e.Get(key).Empty()
	if original := e.Original(); original != nil {
		had = original.Get(key) != nil
	}
	if !had {
		e.Delete(key)
	}
}

// borrowersKeys returns the keys of the include filters that other clients apply to this entry.
func (e Entry) borrowersKeys() []string {
	if !e.Shared {
		return nil
	}
	return e.Format.Owner().Format.BorrowersIncludeKeys
}

// dropMetaTools undoes Admit.
func (e Entry) dropMetaTools(proxy launch.Proxy) {
	list := e.Get(e.Format.IncludeKey)
	for at := 0; list.IsArray() && at < list.Len(); {
		if proxy.OnlyForMeta(list.At(at).Text()) {
			list.Remove(at)
		} else {
			at++
		}
	}
	for _, key := range e.borrowersKeys() {
		e.dropLeading(key, launch.IsReader)
		if proxy.Mode != launch.Passthrough {
			e.dropLeading(key, isLookup)
		}
	}
}

// dropLeading removes one name that Admit put at the start of a borrower's filter. The proxy has no copy of that list,
// so only its place and the original tell our tool from a server's own of that name.
func (e Entry) dropLeading(key string, ours func(name string) bool) {
	list := e.Get(key)
	for at := 0; list.IsArray() && at < list.Len() && launch.MayBeOurs(list.At(at).Text()); at++ {
		if name := list.At(at).Text(); ours(name) && !slices.Contains(e.Original().Get(key).Strings(), name) {
			list.Remove(at)
			return
		}
	}
}

func isLookup(name string) bool { return name == launch.SearchTools || name == launch.SearchToolsAside }

// Admit adds tools of ours to the entry's include filters, if it has any.
func (e Entry) Admit(tools []string) {
	e.admit(e.Get(e.Format.IncludeKey), e.Format.IncludeAll, tools)
	// Through the other meta-tools, a model could get round a filter that the proxy does not know.
	harmless := slices.DeleteFunc(slices.Clone(tools), func(name string) bool { return !isLookup(name) && !launch.IsReader(name) })
	for _, key := range e.borrowersKeys() {
		// An empty list means no tools to one client, and no filter to another.
		if list := e.Get(key); len(list.Strings()) > 0 {
			e.admit(list, "*", harmless)
		}
	}
}

// admit leaves alone a list that has the item all, which stands for every tool unless it is "".
func (e Entry) admit(list *splice.Node, all string, tools []string) {
	if list.IsArray() && len(tools) > 0 && (all == "" || !slices.Contains(list.Strings(), all)) {
		list.Prepend(e.strings(lists.Without(tools, list.Strings()...))...)
	}
}

// SetCommand changes the binary of an entry that runs our proxy with these options. It also gives
// a remote server's proxy the variables for the network, if the entry was written without them.
func (e Entry) SetCommand(command string, proxy launch.Proxy) {
	if len(proxy.Command) == 0 && !proxy.FromConfig() {
		e.forwardNetwork(proxy.BearerEnv)
	}
	running, texts := CommandIn(e.Node)
	if running == command {
		return
	}
	args, first := e.Get("args"), []*splice.Node{}
	if e.Get("command").IsArray() {
		args, first = e.Get("command"), append(first, e.String(command))
		args.Remove(0)
	} else {
		e.Replace("command", e.String(command))
	}
	// A binary of another name is recognised by a marker, which Args puts second.
	if !launch.Runs(command, texts) {
		first = append(first, args.Remove(0), e.String(proxy.Args(command)[1]))
	}
	args.Prepend(first...)
}
