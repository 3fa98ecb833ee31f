package main

import (
	"github.com/spf13/cobra"

	"mcpbudget/analyze"
	"mcpbudget/internal/report"
	"mcpbudget/internal/userdir"
)

func newStatusCmd() *cobra.Command {
	options := analyze.Options{Cached: true, NoStart: true}
	cmd := &cobra.Command{
		Use:     "status",
		Short:   "Show the servers, their modes and the cache, starting nothing",
		Example: "  mcpbudget status\n  mcpbudget status --client claude-code --format json",
		Args:    noArguments,
	}
	bindSelection(cmd, &options)
	bindCounting(cmd, &options)
	format := bindFormat(cmd, "table", "json")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result, err := analyze.Audit(cmd.Context(), options)
		if err != nil {
			return err
		}
		return showAudit(result, func(screen report.Screen) error { return report.Status(screen, result, *format, userdir.Cache()) })
	}
	return cmd
}
