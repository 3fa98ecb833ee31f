package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"mcpbudget/analyze"
	"mcpbudget/internal/report"
)

func newLockCmd() *cobra.Command {
	var options analyze.LockOptions
	cmd := &cobra.Command{
		Use:   "lock",
		Short: "Measure the project's servers and write mcpbudget.lock",
		Long: `Measure the servers in the project's shared files and write mcpbudget.lock.
Commit that file: with it, check starts no server and needs no credentials.`,
		Example: `  mcpbudget lock
  mcpbudget lock --changed
  mcpbudget lock --server github`,
		Args: noArguments,
	}
	bindMeasuring(cmd, &options.Options)
	cmd.Flags().BoolVar(&options.Changed, "changed", false, "measure only the servers that the lock no longer covers")
	bindShared(cmd, &options.Options, "keep the rest as locked, and measure only")
	format := bindFormat(cmd, "table", "json")
	recursive := bindRecursive(cmd)
	lock := func(ctx context.Context, where analyze.Options) (*analyze.LockResult, error) {
		here := options
		here.Options = where
		result, err := analyze.Lock(ctx, here)
		if err != nil {
			return nil, err
		}
		if result.Failed {
			return result, exitStatus(exitFailed)
		}
		return result, nil
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *recursive {
			show := func(screen report.Screen, _ string, packages []report.Package[analyze.LockResult]) error {
				return report.LockPackages(screen, packages, *format)
			}
			return tour[analyze.LockResult]{run: lock, show: show}.take(cmd, options.Options)
		}
		result, status := lock(cmd.Context(), options.Options)
		if result == nil {
			return status
		}
		return cmp.Or(report.To(os.Stdout, func(screen report.Screen) error { return report.Lock(screen, result, *format) }), status)
	}
	return cmd
}
