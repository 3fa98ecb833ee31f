package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"mcpbudget/internal/measure"
	"mcpbudget/internal/plain"
)

func newResetCmd() *cobra.Command {
	return &cobra.Command{
		Use:     "reset",
		Short:   "Clear the cache of catalogs and counts; backups and sign-ins stay",
		Example: "  mcpbudget reset",
		Args:    noArguments,
		RunE: func(*cobra.Command, []string) error {
			dir, err := measure.ClearCache()
			if err != nil {
				return err
			}
			_, err = fmt.Printf("Cleared %s. Each server is learned again when it is next needed.\n", plain.Line(dir))
			return err
		},
	}
}
