package main

import (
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
  mcpbudget revert --config ~/.claude.json --apply   # every project's entries`,
		Args: noArguments,
	}
	bindSelection(cmd, &selected)
	local := cmd.Flags().Bool("local", false, "leave the project's files alone, as --scope user does")
	carryOut := bindPlan(cmd)
	cmd.RunE = func(*cobra.Command, []string) error {
		if *local {
			selected.Scope = analyze.UserScope
		}
		return carryOut(rewrite.Revert(selected))
	}
	return cmd
}
