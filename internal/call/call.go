// Package call calls one tool from the command line, under the rules of the clients.
package call

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/measure"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/proctree"
	"mcpbudget/internal/search"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/upstream"
)

// Options say what to call, and who can be asked.
type Options struct {
	Machine host.Machine
	// Flags choose among the entries of one name, by Clients, Scope and Configs. Timeout limits the server's start.
	Flags        api.Options
	Server, Tool string
	// Arguments holds a JSON object, and may be nil. If Implicit is true, a tool without parameters leaves it unread.
	Arguments io.Reader
	Implicit  bool
	// Ask puts a question to a person. It is nil if there is none.
	Ask func(question string) bool
	// Print is given the result as soon as it has come.
	Print func(Result) error
}

// A target is a server that may be started, as far as the clients say.
type target struct {
	*files
	*clients.Server
	guard guard
	store catalog.Store
	// vouched is false if no client is known to have been told to run it.
	vouched bool
}

func find(options Options) (*target, error) {
	ancestors := proctree.Ancestors()
	f := readFiles(options.Machine, ancestors)
	server, err := f.choose(options.Server, options.Flags)
	if err != nil {
		return nil, err
	}
	foreign := !slices.Contains(f.servers, server)
	t := &target{
		files: f, Server: server, guard: guard{off: f.whyOff(server)}, store: catalog.Store{Dir: options.Machine.Cache()},
		vouched: !foreign && f.userApproves(server),
	}
	t.guard.add(f, server, foreign)
	for _, dir := range otherFolders(options.Machine, server, foreign) {
		if machine := options.Machine; f.env.RealDir(dir) != f.env.RealDir(machine.Dir) {
			machine.Dir = dir
			t.guard.add(readFiles(machine, ancestors), server, foreign)
		}
	}
	switch {
	case t.guard.off != "":
		return nil, errors.New("refused: " + t.guard.off)
	case server.State != clients.Active:
		return nil, fmt.Errorf("%s (%s) cannot be started: %s", plain.Word(server.Name), f.place(server), server.Reason)
	}
	return t, nil
}

// otherFolders returns the folders whose rules hold besides those of the working folder, which a model's shell can
// change: that of the client above us, and that of a file which --config has fetched from elsewhere.
func otherFolders(machine host.Machine, server *clients.Server, foreign bool) (dirs []string) {
	if foreign {
		dirs = append(dirs, filepath.Dir(server.File.RealPath))
	}
	for _, client := range clients.All() {
		if client.Marker != "" && machine.Getenv(client.Marker) != "" {
			dirs = append(dirs, cmp.Or(proctree.FolderOfSetter(client.Marker), machine.Dir))
		}
	}
	return dirs
}

// ToolNames lists the cached tools of a server that are not refused, for a shell to complete. It starts nothing.
func ToolNames(options Options) []string {
	t, err := find(options)
	if err != nil {
		return nil
	}
	var names []string
	for _, tool := range t.offered(cmp.Or(t.store.Cached(t.Launch), &catalog.Catalog{}).Tools) {
		if tool.Name == plain.Line(tool.Name) {
			names = append(names, tool.Name)
		}
	}
	return names
}

// Run calls the tool and prints its result. An error means that the call was refused, or got no answer.
func Run(ctx context.Context, options Options) error {
	t, err := find(options)
	if err != nil {
		return err
	}
	label := plain.Word(t.Name) + " " + plain.Word(options.Tool)
	if err := t.guard.judgeName(options.Tool).check(label, options); err != nil {
		return err
	}
	session, tools, err := t.connect(ctx, options)
	if err != nil {
		return fmt.Errorf("%s: %w", plain.Word(t.Name), err)
	}
	mayHaveWritten := false
	defer func() { stop(session, mayHaveWritten) }()

	tool, v, err := t.lookUp(tools, options.Tool)
	if err != nil {
		return err
	}
	if err := v.check(label, options); err != nil {
		return err
	}
	arguments, err := readArguments(ctx, options, tool)
	if err != nil {
		return fmt.Errorf("%w\n%s", err, signature(tool))
	}
	if v.question != "" && !options.Ask(fmt.Sprintf("%s needs your approval: %s.\n\n  %s\n\nCall it?", label, v.question, arguments)) {
		return fmt.Errorf("refused: %s was not approved", label)
	}
	mayHaveWritten = !tool.ReadOnly
	if t.CallTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = upstream.Within(ctx, t.CallTimeout)
		defer cancel()
	}
	result, err := send(ctx, session, tool, arguments)
	if err != nil {
		return fmt.Errorf("%s: %w", label, err)
	}
	return options.Print(result)
}

// check returns the error of a call that cannot go ahead.
func (v verdict) check(label string, options Options) error {
	switch {
	case v.refusal != "":
		return fmt.Errorf("refused %s: %s", label, v.refusal)
	case v.question != "" && options.Ask == nil:
		return fmt.Errorf("refused %s: %s, so it needs a yes typed on a terminal", label, v.question)
	}
	return nil
}

// connect starts the server and lists its tools. What the cache says of a tool may no longer be true.
func (t *target) connect(ctx context.Context, options Options) (*upstream.Session, []catalog.Tool, error) {
	chosen, _ := settings.Load(settings.Sources{Dir: t.env.Machine.Dir, Root: t.env.Root, Machine: &t.env.Machine}) // What is valid holds.
	ours := chosen.Complete(*cmp.Or(t.Proxy, &launch.Proxy{}), t.Name).StartupTimeout
	timeout := cmp.Or(options.Flags.Timeout, t.Launch.StartupTimeout(max(ours, t.StartupTimeout)))
	if !t.vouched && !t.hasRunHere() {
		if options.Ask == nil {
			return nil, nil, fmt.Errorf("refused: no approval of the entry at %s is known; call it or audit it once on a terminal", t.place(t.Server))
		}
		command := measure.DescribeCommand(t.env.Machine, t.Server)
		if !options.Ask(fmt.Sprintf("%s has not been run here. %s says:\n\n  %s\n\nRun it?", plain.Word(t.Name), t.place(t.Server), command)) {
			return nil, nil, errors.New("refused: it was not approved")
		}
		if _, err := t.store.Learn(ctx, t.Launch, timeout); err != nil {
			return nil, nil, err
		}
	}
	return catalog.ListFor(ctx, t.Launch, timeout, upstream.Options{Name: t.Name}, options.Tool)
}

// hasRunHere reports whether an audit, a proxy or an approved call has run this very launch in this project.
func (t *target) hasRunHere() bool {
	entry := t.store.Entry(t.Launch)
	cached := entry.Load()
	return cached != nil && entry.Doubt(cached) != catalog.OtherProject
}

// lookUp takes only a name that the server lists, so no other spelling can slip past a rule.
// Of several tools with the name, the strictest verdict holds.
func (t *target) lookUp(tools []catalog.Tool, name string) (tool *catalog.Tool, v verdict, err error) {
	for at := range tools {
		if tools[at].Name == name {
			one := t.guard.judge(&tools[at])
			tool, v = &tools[at], verdict{cmp.Or(v.refusal, one.refusal), cmp.Or(v.question, one.question)}
		}
	}
	if tool != nil {
		return tool, v, nil
	}
	hint := "`mcpbudget audit --tools --server " + plain.Word(t.Name) + "` lists them"
	if nearest := search.New(t.offered(tools)).Nearest(name, 5); len(nearest) > 0 {
		hint = "nearest: " + plain.Line(strings.Join(nearest, ", "))
	}
	return nil, v, fmt.Errorf("%s has no tool named %s; %s", plain.Word(t.Name), plain.Word(name), hint)
}

// offered returns the tools that are not refused.
func (t *target) offered(tools []catalog.Tool) (kept []search.Tool) {
	for at := range tools {
		if t.guard.judge(&tools[at]).refusal == "" {
			kept = append(kept, searchable(&tools[at]))
		}
	}
	return kept
}

func searchable(tool *catalog.Tool) search.Tool {
	return search.Tool{Name: tool.Name, Call: tool.Name, Title: tool.Title, Description: tool.Description, Schema: tool.Schema}
}

func signature(tool *catalog.Tool) string {
	return strings.TrimSpace(search.Signature(searchable(tool)))
}

// stop gives a server that may have something to save its time, and tells a remote one that the session is over.
// Nobody waits for any other, since its processes end with ours.
func stop(session *upstream.Session, mayHaveWritten bool) {
	if mayHaveWritten || session.Tree() == nil {
		session.Close(false)
	} else {
		session.BeginStop(proctree.Brief())
	}
}
