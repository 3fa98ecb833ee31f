package main

import "github.com/spf13/cobra"

func newSearchCmd() *cobra.Command { return &cobra.Command{Use: "search"} }
