package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"mcpbudget/analyze"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/host"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/report"
	"mcpbudget/internal/serverlog"
)

// followPeriod is how often --follow looks for new lines.
const followPeriod = 200 * time.Millisecond

// A logQuery chooses the lines that `logs` shows.
type logQuery struct {
	machine            host.Machine
	server             string
	clients            []string
	everywhere, follow bool
	lines              int
}

func newLogsCmd() *cobra.Command {
	var query logQuery
	cmd := &cobra.Command{
		Use:     "logs SERVER",
		Short:   "Show a wrapped server's recent starts, stops, failures and stderr",
		Example: "  mcpbudget logs github\n  mcpbudget logs github --follow",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("give one server's name: mcpbudget logs SERVER")
			}
			return nil
		},
		ValidArgsFunction: completeServers(&analyze.Options{}),
	}
	flags := cmd.Flags()
	flags.BoolVarP(&query.follow, "follow", "f", false, "go on printing new lines")
	flags.IntVarP(&query.lines, "lines", "n", 100, "show this `number` of the last events, and of the last lines of stderr; 0 shows all")
	flags.BoolVar(&query.everywhere, "everywhere", false, "include other projects' servers of this name")
	bindClients(cmd, &query.clients)
	format := bindFormat(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		query.server = args[0]
		query.machine, err = host.This()
		if err != nil {
			return err
		}
		if err := query.check(cmd); err != nil {
			return err
		}
		return query.show(cmd.Context(), *format)
	}
	return cmd
}

// sources returns the server's logs: those of personal entries, and of the projects around or below the working folder.
func (q logQuery) sources() []serverlog.Source {
	return slices.DeleteFunc(serverlog.Sources(q.machine.State), func(source serverlog.Source) bool {
		dir, project := paths.Real(q.machine.Dir), paths.Real(source.Project)
		here := source.Project == "" || paths.Within(project, dir) || paths.Within(dir, project)
		return source.Server != q.server || (!here && !q.everywhere)
	})
}

// check refuses bad flags and a name that nothing has, and says why a server has no log.
func (q logQuery) check(cmd *cobra.Command) error {
	if q.lines < 0 {
		return errors.New("--lines cannot be negative")
	}
	for _, id := range q.clients {
		if _, err := clients.ByID(id); err != nil {
			return err
		}
	}
	if len(q.sources()) > 0 {
		return nil
	}
	var logged []string
	for _, source := range serverlog.Sources(q.machine.State) {
		logged = append(logged, source.Server)
	}
	name, configured := plain.Word(q.server), analyze.ServerNames(analyze.Options{})
	switch nearest := plain.Nearest(q.server, slices.Concat(configured, logged)); {
	case slices.Contains(logged, q.server):
		cmd.PrintErrf("Only other projects have a log of %s; add --everywhere to see it.\n", name)
	case slices.Contains(configured, q.server):
		cmd.PrintErrf("No proxy has started %s yet. A server that is not wrapped logs to its client.\n", name)
	case nearest != "":
		return fmt.Errorf("no server is named %s; did you mean %s?", name, plain.Word(nearest))
	default:
		return fmt.Errorf("no server is named %s; `mcpbudget status` lists them", name)
	}
	return nil
}

func (q logQuery) show(ctx context.Context, format string) error {
	reader := serverlog.NewReader(q.machine.State)
	for limit := q.lines; ; limit = 0 {
		// A server that is started to be learned can fail before the client has said who it is.
		entries := slices.DeleteFunc(reader.Next(q.sources()), func(entry serverlog.Entry) bool {
			return entry.Client != "" && !clients.IsAmong(entry.Client, q.clients)
		})
		err := report.To(os.Stdout, func(screen report.Screen) error { return report.Log(screen, lastOfEachKind(entries, limit), format) })
		if err != nil || !q.follow {
			return err
		}
		select {
		case <-ctx.Done():
			return exitStatus(exitInterrupted)
		case <-time.After(followPeriod):
		}
	}
}

// lastOfEachKind keeps much stderr from hiding the events. A limit of 0 keeps all.
func lastOfEachKind(entries []serverlog.Entry, limit int) (kept []serverlog.Entry) {
	counts := map[serverlog.Kind]int{}
	for _, entry := range slices.Backward(entries) {
		counts[entry.Kind]++
		if limit == 0 || counts[entry.Kind] <= limit {
			kept = append(kept, entry)
		}
	}
	slices.Reverse(kept)
	return kept
}
