package main

import "github.com/spf13/cobra"

func newLogoutCmd() *cobra.Command { return &cobra.Command{Use: "logout"} }
