package main

import "github.com/spf13/cobra"

func newLockCmd() *cobra.Command { return &cobra.Command{Use: "lock"} }
