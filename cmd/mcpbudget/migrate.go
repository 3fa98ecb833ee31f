package main

import (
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
  mcpbudget migrate --hub --all --client cursor --apply`,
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
	flags.BoolVar(&options.Hub, "hub", false, "put each file's servers behind one entry")
	flags.BoolVar(&options.Isolate, "isolate", false, "load a server only while an agent that declares it runs ("+clients.WithAgents().Title+")")
	flags.BoolVar(&options.Skills, "skills", false, "write mcp: into skills as well as agents")
	flags.BoolVar(&options.UsageTable, "usage-table", false, "keep a table of the lazy servers in CLAUDE.md or AGENTS.md")
	flags.StringVar(&options.Command, "command", "", "the `path` of mcpbudget to write into entries")
	bindUsage(cmd, &selected, "pin the tools that you call most in "+clients.WithTranscripts().Title+", as far as the budget allows")
	complete(cmd, "mode", launch.Modes()...)
	carryOut := bindPlan(cmd)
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
		audit, err := analyze.Audit(cmd.Context(), selected)
		if err != nil {
			return err
		}
		return carryOut(rewrite.Migrate(audit, options))
	}
	return cmd
}

// bindPlan declares --apply and --format, and returns what applies and prints a plan as they say.
func bindPlan(cmd *cobra.Command) func(*rewrite.Plan, error) error {
	apply := cmd.Flags().Bool("apply", false, "write the changes")
	format := bindFormat(cmd, "table", "json", "markdown")
	return func(plan *rewrite.Plan, err error) error {
		if err == nil {
			plan.CheckLoginShell(cmd.Context())
		}
		if err == nil && *apply {
			err = plan.Apply(cmd.Context())
		}
		if err != nil && !errors.Is(err, rewrite.ErrIncomplete) {
			return err
		}
		shown := report.To(os.Stdout, func(screen report.Screen) error { return report.Plan(screen, plan, *format) })
		return errors.Join(plan.Err(), shown)
	}
}
