package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/workspace"
)

// An outcome is a catalog, or the reason that there is none.
type outcome struct {
	catalog *catalog.Catalog
	err     error
	// doubt is set for a cached catalog that may be outdated.
	doubt catalog.Doubt
	// fresh is true when the server was started in this run.
	fresh bool
}

var (
	errNotMeasured = errors.New(api.NotMeasured)
	errDeclined    = errors.New("not run: the project's commands were declined")
)

// Measure starts the servers that the options select, each distinct launch once. The error is the end of ctx.
func (s *Session) Measure(ctx context.Context, ws *workspace.Workspace) error {
	counted := s.RestoreCounts()
	var pending []*clients.Server
	earlier := memoryIn(ctx)
	for _, server := range ws.Servers {
		if server.State != clients.Active || !s.Options.Selects(server) || s.Options.NoStart {
			continue
		}
		if known, ok := earlier[keyOf(server)]; ok {
			s.outcomes[catalog.Key(server.Launch)] = known
		} else if !s.Options.Cached || !s.cacheAnswers(server) {
			pending = append(pending, server)
		}
	}
	declined := s.askApproval(ws, pending)
	launches := map[string]*clients.Server{}
	for _, server := range pending {
		key := catalog.Key(server.Launch)
		if declined[server] {
			s.outcomes[key] = outcome{err: errDeclined}
		} else if launches[key] == nil {
			launches[key] = server
		}
	}
	if len(launches) > 0 && !counted {
		go s.Counter.Preload()
	}
	s.launch(ctx, launches)
	for _, server := range pending {
		// Clients that start one server in different folders share its one measurement, and each looks for it under its own.
		key := catalog.Key(server.Launch)
		earlier[keyOf(server)] = s.outcomes[key]
		if learned := s.outcomes[key].catalog; learned != nil && launches[key].Launch.Dir != server.Launch.Dir {
			_ = s.store.Entry(server.Launch).Save(learned)
		}
	}
	return ctx.Err()
}

func (s *Session) launch(ctx context.Context, launches map[string]*clients.Server) {
	var waiting []string
	for _, server := range launches {
		waiting = append(waiting, server.Name)
	}
	slices.Sort(waiting)
	progress := func() {
		if s.Options.Progress != nil && len(launches) > 0 {
			s.Options.Progress(len(launches)-len(waiting), len(launches), waiting)
		}
	}
	progress()

	limiter := newLaunchLimiter(len(launches))
	var mu sync.Mutex
	var group sync.WaitGroup
	for key, server := range launches {
		limiter.enter(ctx)
		group.Go(func() {
			result := s.learn(ctx, server, sync.OnceFunc(limiter.leave))
			mu.Lock()
			defer mu.Unlock()
			s.outcomes[key] = result
			at := slices.Index(waiting, server.Name)
			waiting = slices.Delete(waiting, at, at+1)
			progress()
		})
	}
	group.Wait()
}

// startupTimeout allows a server the time that its entry does, up to a point: an entry's timeout of an hour is
// meant for calls, and one server that hangs must not hold up the audit for that long.
func (s *Session) startupTimeout(server *clients.Server) time.Duration {
	const longestFromEntry = 2 * time.Minute
	ours := s.Settings.Complete(*cmp.Or(server.Proxy, &launch.Proxy{}), server.Name).StartupTimeout
	if ours == server.StartupTimeout {
		ours = s.Settings.StartupTimeout // The proxy's flag only repeats the entry.
	}
	return server.Launch.StartupTimeout(max(ours, min(server.StartupTimeout, longestFromEntry)))
}

// learn measures a server, and calls started once it has done its work of starting, or has failed.
func (s *Session) learn(ctx context.Context, server *clients.Server, started func()) outcome {
	defer started()
	if ctx.Err() != nil {
		return outcome{err: ctx.Err()}
	}
	timeout := cmp.Or(s.Options.Timeout, s.startupTimeout(server))
	learned, err := s.store.LearnWith(ctx, server.Launch, timeout, func(first *catalog.Catalog) {
		// Counting now overlaps the wait for late tools and for slower servers.
		for _, tool := range first.Tools {
			s.Counter.Tool(tool.Name, tool.Description, tool.Schema)
		}
		started()
	})
	return outcome{catalog: learned, err: err, fresh: true}
}

// cacheAnswers reports whether Options.Cached spares the server a start. A catalog that is merely old or empty does.
func (s *Session) cacheAnswers(server *clients.Server) bool {
	result := s.outcomeOf(server)
	if result.err != nil {
		// The failure is shown in place of a catalog. With no catalog at all, the server is tried again.
		return s.store.Cached(server.Launch) != nil
	}
	return result.doubt != catalog.OtherProject && result.doubt != catalog.FileChanged
}

// outcomeOf returns what this run measured or, for a launch that it did not try, what the cache holds.
func (s *Session) outcomeOf(server *clients.Server) outcome {
	key := catalog.Key(server.Launch)
	result, known := s.outcomes[key]
	if !known {
		result = remembered(s.store.Entry(server.Launch))
		s.outcomes[key] = result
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
