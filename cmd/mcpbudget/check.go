package main

import (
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
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result, err := analyze.Check(cmd.Context(), options)
		if err != nil {
			return err
		}
		err = report.To(os.Stdout, func(screen report.Screen) error { return report.Check(screen, result, *format) })
		if err == nil && *summary != "" {
			err = report.AppendCheckMarkdown(*summary, result)
		}
		switch {
		case err != nil || result.Outcome == analyze.Pass:
			return err
		case result.Outcome == analyze.Breach:
			return exitStatus(exitBreach)
		}
		return exitStatus(exitFailed)
	}
	return cmd
}

// bindBudgets declares the flags that override the budgets in the settings.
func bindBudgets(cmd *cobra.Command, client, server *analyze.Budget) {
	cmd.Flags().Var(client, "budget", "the limit for each client: `tokens`, or a share of the window (default 10%)")
	cmd.Flags().Var(server, "server-budget", "the limit for each server: `tokens`, or a share of the window")
}
