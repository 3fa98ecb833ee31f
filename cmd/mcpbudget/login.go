package main

import "github.com/spf13/cobra"

func newLoginCmd() *cobra.Command { return &cobra.Command{Use: "login"} }
