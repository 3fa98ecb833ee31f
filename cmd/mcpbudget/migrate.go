package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"mcpbudget/analyze"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/report"
	"mcpbudget/rewrite"
)

func newMigrateCmd() *cobra.Command {
	var selected analyze.Options
	var options rewrite.Options
	cmd := &cobra.Command{
		Use:   "migrate",
		Short: "Put heavy servers behind the proxy; a dry run without --apply",
		Example: `  mcpbudget migrate
  mcpbudget migrate --apply
  mcpbudget migrate --local --apply
  mcpbudget migrate --hub --all --client cursor --apply
  mcpbudget migrate --everywhere --apply   # after the binary has moved`,
		Args: noArguments,
	}
	bindSelection(cmd, &selected)
	bindMeasuring(cmd, &selected)
	flags := cmd.Flags()
	flags.BoolVar(&selected.Cached, "cached", false, "start only the servers that are not in the cache")
	threshold := flags.Int("threshold", 0, "wrap the servers over this many `tokens` (default 1000)")
	bindBudgets(cmd, &options.Budget, &options.ServerBudget)
	flags.BoolVar(&options.All, "all", false, "wrap light servers too")
	flags.StringVar((*string)(&options.Mode), "mode", "", "`mode`: outline, names, passthrough or tool-search (default: by the budget)")
	maxResult := flags.Int("max-result", 0, "send a preview in place of a result of over this many `tokens`; 0 removes the limit")
	flags.BoolVar(&options.Remote, "remote", false, "wrap url entries that have no credentials of their own too")
	flags.BoolVar(&options.Local, "local", false, "make the project's servers lazy for you alone, and leave git clean ("+clients.WithOverrides().Title+")")
	flags.BoolVar(&selected.SharedOnly, "shared", false, "read only the project's shared files, as check does, so that your own switches play no part")
	flags.BoolVar(&options.Hub, "hub", false, "put each file's servers behind one entry")
	flags.BoolVar(&options.Isolate, "isolate", false, "load a server only while an agent that declares it runs ("+clients.WithAgents().Title+")")
	flags.BoolVar(&options.Skills, "skills", false, "write mcp: into skills as well as agents")
	flags.BoolVar(&options.UsageTable, "usage-table", false, "keep a table of the lazy servers in CLAUDE.md or AGENTS.md")
	flags.StringVar(&options.Command, "command", "", "the `path` of mcpbudget to write into entries")
	bindUsage(cmd, &selected, "pin the tools that you call most in "+clients.WithTranscripts().Title+", as far as the budget allows")
	complete(cmd, "mode", launch.Modes()...)
	everywhere := bindEverywhere(cmd, "only point the entries of every migrated file at this binary")
	// These depend on personal files.
	for _, flag := range []string{"local", "hub", "isolate", "usage", "since", "everywhere"} {
		cmd.MarkFlagsMutuallyExclusive("shared", flag)
	}
	carryOut := bindPlan(cmd, &selected)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if flags.Changed("threshold") {
			options.Threshold = threshold
		}
		if flags.Changed("max-result") {
			options.MaxResult = maxResult
		}
		options.Usage = selected.Usage
		options.Executable, _ = os.Executable()
		if err := options.Check(); err != nil {
			return err
		}
		if err := rewrite.TryCommand(cmd.Context(), options.Command); err != nil {
			return err
		}
		return carryOut(func(ctx context.Context, where analyze.Options) (*rewrite.Plan, error) {
			if *everywhere {
				return rewrite.MigrateEverywhere(where, options)
			}
			where.ServersOnly = true
			audit, err := analyze.Audit(ctx, where)
			if err != nil {
				return nil, err
			}
			return rewrite.Migrate(audit, options)
		})
	}
	return cmd
}

// A planner makes the plan for one folder.
type planner func(ctx context.Context, where analyze.Options) (*rewrite.Plan, error)

// bindPlan declares --apply, --recursive and --format, and returns what makes, applies and prints plans as they say.
func bindPlan(cmd *cobra.Command, selected *analyze.Options) func(planner) error {
	apply := cmd.Flags().Bool("apply", false, "write the changes")
	recursive := bindRecursive(cmd)
	format := bindFormat(cmd, "table", "json", "markdown")
	show := func(screen report.Screen, _ string, packages []report.Package[rewrite.Plan]) error {
		return report.PlanPackages(screen, packages, *format)
	}
	return func(makePlan planner) error {
		checkedShell := false
		run := func(ctx context.Context, where analyze.Options) (*rewrite.Plan, error) {
			plan, err := makePlan(ctx, where)
			if err != nil {
				return nil, err
			}
			// A login shell is slow to start, and has the same answer for every package.
			if !checkedShell {
				plan.CheckLoginShell(ctx)
				checkedShell = plan.Warning != ""
			}
			if *apply {
				err = plan.Apply(ctx)
			}
			if err != nil && !errors.Is(err, rewrite.ErrIncomplete) {
				return nil, err
			}
			if *recursive && plan.Err() != nil {
				return plan, exitStatus(exitFailed)
			}
			return plan, plan.Err()
		}
		if *recursive {
			return tour[rewrite.Plan]{run: run, edits: true, isEmpty: isEmptyPlan, show: show}.take(cmd, *selected)
		}
		plan, err := run(cmd.Context(), *selected)
		if plan == nil {
			return err
		}
		return errors.Join(err, report.To(os.Stdout, func(screen report.Screen) error { return report.Plan(screen, plan, *format) }))
	}
}

func isEmptyPlan(plan *rewrite.Plan) bool {
	return len(plan.Clients)+len(plan.Changes)+len(plan.Problems) == 0
}
