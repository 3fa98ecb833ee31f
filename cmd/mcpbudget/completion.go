package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpbudget/analyze"
	"mcpbudget/internal/launch"
)

// addCompletion adds cobra's completion command, and stops shells from offering files where none belongs.
func addCompletion(root *cobra.Command) {
	for _, cmd := range root.Commands() {
		if cmd.Name() == "proxy" {
			completeProxyFlags(cmd)
		}
		completeNoFiles(cmd)
	}
	root.InitDefaultCompletionCmd()
	cmd, _, _ := root.Find([]string{"completion"})
	cmd.Short = "Print a shell's completions, server names included"
	cmd.Long = cmd.Short + "."
	cmd.Example = `  source <(mcpbudget completion bash)  # in ~/.bashrc; needs bash-completion
  source <(mcpbudget completion zsh)   # in ~/.zshrc, after compinit
  mcpbudget completion fish | source   # in ~/.config/fish/config.fish`
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(*cobra.Command, []string) error {
		return errors.New("name a shell: bash, zsh, fish or powershell; see `mcpbudget completion --help`")
	}
}

// completeProxyFlags is apart from newProxyCmd, which runs at the start of every wrapped server.
func completeProxyFlags(cmd *cobra.Command) {
	complete(cmd, "mode", launch.Modes()...)
	complete(cmd, "log-level", "debug", "info", "warn", "error")
	complete(cmd, "transport", "http", "sse")
	complete(cmd, "client", analyze.ClientIDs()...)
}

func completeNoFiles(cmd *cobra.Command) {
	if cmd.ValidArgsFunction == nil && !strings.Contains(cmd.Use, "COMMAND") {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		_, completed := cmd.GetFlagCompletionFunc(flag.Name)
		if value, _ := pflag.UnquoteUsage(flag); !completed && value != "" && value != "file" && value != "path" {
			complete(cmd, flag.Name)
		}
	})
}
