package main

import "github.com/spf13/cobra"

func newResetCmd() *cobra.Command { return &cobra.Command{Use: "reset"} }
