package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"mcpbudget/analyze"
)

func newSearchCmd() *cobra.Command {
	options := analyze.Options{Cached: true}
	cmd := &cobra.Command{
		Use:   "search QUERY",
		Short: "Search the servers' tools, as a model does with search_tools",
		Long: "Search the servers' tools, as a model does with search_tools.\n\n" +
			"QUERY is keywords, a server's name, or select:a,b for full schemas.\nA server is started only if it is not in the cache.",
		Example: "  mcpbudget search open a pull request\n  mcpbudget search github\n  mcpbudget search select:create_issue",
		Args: func(_ *cobra.Command, words []string) error {
			if len(words) == 0 {
				return errors.New("say what to look for, as in `mcpbudget search open a pull request`")
			}
			return nil
		},
	}
	bindSelection(cmd, &options)
	bindMeasuring(cmd, &options)
	limit := cmd.Flags().Uint16("max-results", 0, "show at most this `number` of tools (default 10)")
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		options.ServersOnly = true
		result, err := analyze.Audit(cmd.Context(), options)
		if err != nil {
			return err
		}
		answer, err := result.Search(strings.Join(words, " "), int(*limit))
		if err == nil {
			_, err = fmt.Println(answer)
		}
		return err
	}
	return cmd
}
