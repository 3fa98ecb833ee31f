package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"mcpbudget/analyze"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/report"
)

func newAuditCmd() *cobra.Command {
	var options analyze.Options
	var shown report.AuditOptions
	cmd := &cobra.Command{
		Use:   "audit [flags] [-- COMMAND ARG...]",
		Short: "Connect once to each configured server and report what it costs",
		Example: `  mcpbudget audit
  mcpbudget audit --client cursor --tools
  mcpbudget audit --usage --since 7d
  mcpbudget audit --cached --format html > report.html
  mcpbudget audit -- npx -y @playwright/mcp`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dashed := cmd.ArgsLenAtDash() == 0; dashed != (len(args) > 0) || (dashed && len(options.Configs) > 0) {
				return errors.New("choose a configured server with --server NAME, a file with --config FILE, or else one server with -- COMMAND ARG")
			}
			return nil
		},
	}
	bindSelection(cmd, &options)
	bindMeasuring(cmd, &options)
	cmd.Flags().BoolVar(&options.Cached, "cached", false, "start only the servers that are not in the cache")
	cmd.Flags().BoolVar(&shown.Tools, "tools", false, "show what each tool, skill and agent costs")
	bindUsage(cmd, &options, "count the calls in "+clients.WithTranscripts().Title+"'s transcripts")
	format := bindFormat(cmd, "table", "json", "markdown", "html", "sarif")
	recursive := bindRecursive(cmd)
	cmd.RunE = func(cmd *cobra.Command, command []string) error {
		options.Command = command
		shown.Selected, shown.BareCommand, shown.Recursive = options, len(command) > 0, *recursive
		if *recursive {
			return auditTour(*format, shown).take(cmd, options)
		}
		result, err := analyze.Audit(cmd.Context(), options)
		if err != nil {
			return err
		}
		return showAudit(result, func(screen report.Screen) error { return report.Audit(screen, result, *format, shown) })
	}
	return cmd
}

func auditTour(format string, shown report.AuditOptions) tour[analyze.Report] {
	return tour[analyze.Report]{
		run: func(ctx context.Context, options analyze.Options) (*analyze.Report, error) {
			result, err := analyze.Audit(ctx, options)
			if err == nil && result.Unreadable {
				err = exitStatus(exitFailed)
			}
			return result, err
		},
		isEmpty: func(result *analyze.Report) bool { return len(result.Clients)+len(result.Findings) == 0 },
		show: func(screen report.Screen, top string, packages []report.Package[analyze.Report]) error {
			return report.AuditPackages(screen, top, packages, format, shown)
		},
	}
}

// showAudit prints a report, and then fails if it lacks a config that could not be read.
func showAudit(result *analyze.Report, write func(report.Screen) error) error {
	err := report.To(os.Stdout, write)
	if err == nil && result.Unreadable {
		return exitStatus(exitFailed)
	}
	return err
}
