package main

import (
	"context"

	"github.com/spf13/cobra"

	"mcpbudget/analyze"
	"mcpbudget/rewrite"
)

func newRevertCmd() *cobra.Command {
	var selected analyze.Options
	cmd := &cobra.Command{
		Use:        "revert",
		Short:      "Undo migrate, keeping your own edits; a dry run without --apply",
		SuggestFor: []string{"undo", "uninstall"},
		Example: `  mcpbudget revert --apply
  mcpbudget revert --server github --apply
  mcpbudget revert --everywhere --apply   # before you remove the binary`,
		Args: noArguments,
	}
	bindSelection(cmd, &selected)
	local := cmd.Flags().Bool("local", false, "leave the project's files alone, as --scope user does")
	everywhere := bindEverywhere(cmd, "every file that was migrated, in whichever project")
	carryOut := bindPlan(cmd, &selected)
	cmd.RunE = func(*cobra.Command, []string) error {
		if *local {
			selected.Scope = analyze.UserScope
		}
		return carryOut(func(_ context.Context, where analyze.Options) (*rewrite.Plan, error) {
			if *everywhere {
				return rewrite.RevertEverywhere(where)
			}
			return rewrite.Revert(where)
		})
	}
	return cmd
}
