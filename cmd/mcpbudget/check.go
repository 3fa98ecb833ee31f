package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"mcpbudget/analyze"
	"mcpbudget/internal/report"
)

func newCheckCmd() *cobra.Command {
	var options analyze.CheckOptions
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Hold the project's servers to a budget, for CI and git hooks",
		Long: `Hold the servers in the project's shared files to a budget.
With mcpbudget.lock it starts nothing. A context budget holds the whole prompt:
guides, rules, skills and agents too.

It exits 1 for a budget exceeded, a stale lock or drift, and 2 when a total
cannot be known.`,
		Example: `  mcpbudget check
  mcpbudget check --budget 5% --server-budget 4000
  mcpbudget check --context-budget 15000
  mcpbudget check --base origin/main --format markdown
  mcpbudget check --recursive
  mcpbudget check --live`,
		Args: noArguments,
	}
	flags := cmd.Flags()
	bindBudgets(cmd, &options.Budget, &options.ServerBudget)
	flags.Var(&options.ContextBudget, "context-budget", "the limit for each client's whole prompt: `tokens`, or a share of the window")
	flags.BoolVar(&options.Live, "live", false, "start the servers, and fail on any drift from the lock")
	flags.StringVar(&options.Base, "base", "", "also show what has changed since this git `ref`")
	bindShared(cmd, &options.Options, "hold only")
	flags.StringArrayVar(&options.Configs, "config", nil, "measure this `file` in place of the project's own, without the lock")
	summary := flags.String("summary", "", "also append the report, as Markdown, to this `file`")
	bindMeasuring(cmd, &options.Options)
	format := bindFormat(cmd, "table", "json", "markdown", "github", "sarif")
	recursive := bindRecursive(cmd)
	// show prints in the format that was asked for, and then appends the summary.
	show := func(screen report.Screen, write func(screen report.Screen, format string) error) error {
		if err := write(screen, *format); err != nil || *summary == "" {
			return err
		}
		return report.AppendTo(*summary, func(file report.Screen) error { return write(file, "markdown") })
	}
	check := func(ctx context.Context, where analyze.Options) (*analyze.CheckResult, error) {
		here := options
		here.Options = where
		result, err := analyze.Check(ctx, here)
		switch {
		case err != nil || result.Outcome == analyze.Pass:
			return result, err
		case result.Outcome == analyze.Breach:
			return result, exitStatus(exitBreach)
		}
		return result, exitStatus(exitFailed)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *recursive {
			showAll := func(screen report.Screen, top string, packages []report.Package[analyze.CheckResult]) error {
				return show(screen, func(s report.Screen, format string) error { return report.CheckPackages(s, top, packages, format) })
			}
			return tour[analyze.CheckResult]{run: check, show: showAll}.take(cmd, options.Options)
		}
		result, status := check(cmd.Context(), options.Options)
		if result == nil {
			return status
		}
		return cmp.Or(report.To(os.Stdout, func(screen report.Screen) error {
			return show(screen, func(s report.Screen, format string) error { return report.Check(s, result, format) })
		}), status)
	}
	return cmd
}

// bindBudgets declares the flags that override the budgets in the settings.
func bindBudgets(cmd *cobra.Command, client, server *analyze.Budget) {
	cmd.Flags().Var(client, "budget", "the limit for each client: `tokens`, or a share of the window (default 10%)")
	cmd.Flags().Var(server, "server-budget", "the limit for each server: `tokens`, or a share of the window")
}
