package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/workspace"
)

// An outcome is a catalog, or the reason that there is none.
type outcome struct {
	catalog *catalog.Catalog
	err     error
	// doubt is set for a cached catalog that may be outdated.
	doubt catalog.Doubt
}

var (
	errNotMeasured = errors.New(NotMeasured)
	errDeclined    = errors.New("not run: the project's commands were declined")
)

// needed returns the selected servers, and the others of their hubs, on which a hub's cost depends.
func (a *audit) needed(ws *workspace.Workspace) []*workspace.Server {
	hubs := map[hubKey]bool{}
	for _, server := range ws.Servers {
		if key, inHub := hubOf(server); inHub && a.options.Selects(server) {
			hubs[key] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(ws.Servers), func(server *workspace.Server) bool {
		key, _ := hubOf(server)
		return !a.options.Selects(server) && !hubs[key]
	})
}

// measure fills a.outcomes, starting each distinct launch once.
func (a *audit) measure(ctx context.Context, ws *workspace.Workspace) {
	counted := a.restoreCounts()
	var pending []*workspace.Server
	for _, server := range ws.Servers {
		if server.State != workspace.Active || !a.options.Selects(server) || a.options.NoStart {
			continue
		}
		if !a.options.Cached || !a.cacheAnswers(server) {
			pending = append(pending, server)
		}
	}
	declined := a.askApproval(ws, pending)
	launches := map[string]*workspace.Server{}
	for _, server := range pending {
		key := catalog.Key(server.Launch)
		if declined[server] {
			a.outcomes[key] = outcome{err: errDeclined}
		} else if launches[key] == nil {
			launches[key] = server
		}
	}
	if len(launches) > 0 && !counted {
		go a.counter.Preload()
	}
	a.launch(ctx, launches)
	for _, server := range pending {
		// Clients that start one server in different folders share its one measurement, and each looks for it under its own.
		key := catalog.Key(server.Launch)
		if learned := a.outcomes[key].catalog; learned != nil && launches[key].Launch.Dir != server.Launch.Dir {
			_ = a.store.Entry(server.Launch).Save(learned)
		}
	}
}

func (a *audit) launch(ctx context.Context, launches map[string]*workspace.Server) {
	var waiting []string
	for _, server := range launches {
		waiting = append(waiting, server.Name)
	}
	slices.Sort(waiting)
	progress := func() {
		if a.options.Progress != nil && len(launches) > 0 {
			a.options.Progress(len(launches)-len(waiting), len(launches), waiting)
		}
	}
	progress()

	entrance := newTurnstile(len(launches))
	var mu sync.Mutex
	var group sync.WaitGroup
	for key, server := range launches {
		entrance.enter(ctx)
		group.Go(func() {
			result := a.learn(ctx, server, sync.OnceFunc(entrance.leave))
			mu.Lock()
			defer mu.Unlock()
			a.outcomes[key] = result
			at := slices.Index(waiting, server.Name)
			waiting = slices.Delete(waiting, at, at+1)
			progress()
		})
	}
	group.Wait()
}

// startupTimeout allows a server the time that its entry does, up to a point: an entry's timeout of an hour is
// meant for calls, and one server that hangs must not hold up the audit for that long.
func (a *audit) startupTimeout(server *workspace.Server) time.Duration {
	const longestFromEntry = 2 * time.Minute
	ours := a.proxyOf(server).StartupTimeout
	if ours == server.StartupTimeout {
		ours = a.settings.StartupTimeout // The proxy's flag only repeats the entry.
	}
	return server.Launch.StartupTimeout(max(ours, min(server.StartupTimeout, longestFromEntry)))
}

// learn measures a server, and calls started once it has done its work of starting, or has failed.
func (a *audit) learn(ctx context.Context, server *workspace.Server, started func()) outcome {
	defer started()
	if ctx.Err() != nil {
		return outcome{err: ctx.Err()}
	}
	timeout := cmp.Or(a.options.Timeout, a.startupTimeout(server))
	learned, err := a.store.LearnWith(ctx, server.Launch, timeout, func(first *catalog.Catalog) {
		// Counting now overlaps the wait for late tools and for slower servers.
		for _, tool := range first.Tools {
			a.counter.Tool(tool.Name, tool.Description, tool.Schema)
		}
		started()
	})
	return outcome{catalog: learned, err: err}
}

// cacheAnswers reports whether Options.Cached spares the server a start. A catalog that is merely old or empty does.
func (a *audit) cacheAnswers(server *workspace.Server) bool {
	result := a.outcomeOf(server)
	if result.err != nil {
		// The failure is shown in place of a catalog. With no catalog at all, the server is tried again.
		return a.store.Cached(server.Launch) != nil
	}
	return result.doubt != catalog.OtherProject && result.doubt != catalog.FileChanged
}

// outcomeOf returns what this run measured or, for a launch that it did not try, what the cache holds.
func (a *audit) outcomeOf(server *workspace.Server) outcome {
	key := catalog.Key(server.Launch)
	result, known := a.outcomes[key]
	if !known {
		result = remembered(a.store.Entry(server.Launch))
		a.outcomes[key] = result
	}
	return result
}

func remembered(entry catalog.Entry) outcome {
	if failure := entry.Failure(); failure != nil {
		return outcome{err: fmt.Errorf("at its last run, on %s: %w", failure.At.Format("2006-01-02 15:04"), failure)}
	}
	cached := entry.Load()
	if cached == nil {
		return outcome{err: errNotMeasured}
	}
	return outcome{catalog: cached, doubt: entry.Doubt(cached)}
}

// bareRow returns what the files alone say of a server.
func (a *audit) bareRow(source *workspace.Server) *Server {
	server := &Server{
		Server: api.Server{Name: source.Name, Scope: api.Scope(source.Scope), File: source.File.Path, Line: source.Line,
			Reason: source.Reason, Mode: api.Direct, Tools: []Tool{}}, Source: source,
	}
	if source.Via != nil {
		server.Mode = api.Mode(source.Via.Mode)
	} else if source.Proxy != nil {
		server.Mode = api.Mode(a.proxyOf(source).Mode)
	}
	return server
}

// row returns a server's line of the report, without its figures.
func (a *audit) row(source *workspace.Server) *Server {
	server := a.bareRow(source)
	if source.State != workspace.Active {
		server.Status = map[workspace.State]Status{workspace.Off: Off, workspace.Shadowed: Shadowed, workspace.Broken: Failed}[source.State]
		return server
	}
	switch result := a.outcomeOf(source); {
	case result.err == nil:
		server.Status, server.Catalog, server.Doubt = Measured, result.catalog, string(result.doubt)
		server.Learned = result.catalog.Learned
		server.StartMS, server.MemoryBytes = result.catalog.Start.Milliseconds(), result.catalog.Memory
	case errors.Is(result.err, upstream.ErrNeedsAuth) && !source.Launch.Remote():
		server.Status, server.Reason = NeedsAuth, "its command waits for a sign-in: finish that in your client, or in a browser during an audit"
	case errors.Is(result.err, upstream.ErrNeedsAuth):
		server.Status, server.Reason = NeedsAuth, fmt.Sprintf("it needs a sign-in: run `mcpbudget login %s`", plain.Word(source.Name))
	case len(source.Unset) > 0 && !errors.Is(result.err, errNotMeasured) && !errors.Is(result.err, errDeclined):
		server.Status, server.Reason = Failed, fmt.Sprintf("no value for %s; %v", strings.Join(source.Unset, ", "), result.err)
	default:
		server.Status, server.Reason = Failed, result.err.Error()
	}
	return server
}

// proxyOf returns the options with which our proxy serves server, or would if it were wrapped with no flags.
func (a *audit) proxyOf(server *workspace.Server) launch.Proxy {
	var proxy launch.Proxy
	if server.Proxy != nil {
		proxy = *server.Proxy
	}
	return a.settings.Complete(proxy, server.Name)
}
