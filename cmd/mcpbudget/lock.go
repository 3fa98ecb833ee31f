package main

import (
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
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		result, err := analyze.Lock(cmd.Context(), options)
		if err != nil {
			return err
		}
		err = report.To(os.Stdout, func(screen report.Screen) error { return report.Lock(screen, result, *format) })
		if err == nil && result.Failed {
			return exitStatus(exitFailed)
		}
		return err
	}
	return cmd
}
