package main

import "github.com/spf13/cobra"

func newRevertCmd() *cobra.Command { return &cobra.Command{Use: "revert"} }
