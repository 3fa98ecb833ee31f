package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcpbudget/analyze"
	"mcpbudget/internal/report"
	"mcpbudget/internal/usage"
	"mcpbudget/tokencount"
)

// bindSelection declares the flags that choose servers.
func bindSelection(cmd *cobra.Command, options *analyze.Options) {
	bindFiles(cmd, options)
	cmd.Flags().StringArrayVar(&options.Servers, "server", nil, "only the server of this `name`")
	_ = cmd.RegisterFlagCompletionFunc("server", completeServers(options))
}

// bindFiles declares the flags that choose the files of servers.
func bindFiles(cmd *cobra.Command, options *analyze.Options) {
	flags := cmd.Flags()
	bindClients(cmd, &options.Clients)
	flags.StringVar((*string)(&options.Scope), "scope", "all", "read the files of this `scope`: all, project or user")
	flags.StringArrayVar(&options.Configs, "config", nil, "read this `file` in place of the clients' own")
	complete(cmd, "scope", "all", "project", "user")
}

// bindClients declares --client.
func bindClients(cmd *cobra.Command, ids *[]string) {
	cmd.Flags().StringSliceVar(ids, "client", nil, "only this `client`: "+strings.Join(analyze.ClientIDs(), ", "))
	complete(cmd, "client", analyze.ClientIDs()...)
}

// bindShared declares the flags that choose among the servers of a project's shared files.
func bindShared(cmd *cobra.Command, options *analyze.Options, verb string) {
	options.SharedOnly = true
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Clients, "client", nil, verb+" the servers of this `client`")
	flags.StringArrayVar(&options.Servers, "server", nil, verb+" the server of this `name`")
	// There is only one scope here. The flag is taken so that a script can give every command the same ones.
	flags.StringVar((*string)(&options.Scope), "scope", "", "")
	_ = flags.MarkHidden("scope")
	complete(cmd, "client", analyze.ClientIDs()...)
	_ = cmd.RegisterFlagCompletionFunc("server", completeServers(options))
}

// bindCounting declares the flags that say how tokens are counted.
func bindCounting(cmd *cobra.Command, options *analyze.Options) {
	cmd.Flags().StringVar(&options.Encoding, "encoding", "", "tiktoken `encoding`: o200k_base (the default) or cl100k_base")
	cmd.Flags().IntVar(&options.Window, "window", 0, "the context window, in `tokens` (default 200000)")
	complete(cmd, "encoding", tokencount.Encodings()...)
}

// bindMeasuring declares the flags of a command that starts servers. On a terminal, that command
// then shows progress, and asks before it first runs a project's commands.
func bindMeasuring(cmd *cobra.Command, options *analyze.Options) {
	bindCounting(cmd, options)
	cmd.Flags().DurationVar(&options.Timeout, "timeout", 0, "how long a server may take to start (default 30s)")
	yes := cmd.Flags().BoolP("yes", "y", false, "run a project's commands without asking")
	cmd.PreRun = func(cmd *cobra.Command, _ []string) {
		if !report.IsTerminal(os.Stderr) {
			return
		}
		options.Progress = report.Progress(os.Stderr)
		// Some CI systems give a job a terminal that nobody is at.
		if report.IsTerminal(os.Stdin) && os.Getenv("CI") == "" {
			options.Approve = func(commands []analyze.ProjectCommand) bool {
				return *yes || report.AskToRun(cmd.Context(), os.Stdin, os.Stderr, commands)
			}
		}
	}
}

// bindUsage declares the flags that read transcripts.
func bindUsage(cmd *cobra.Command, options *analyze.Options, purpose string) {
	cmd.Flags().BoolVar(&options.Usage, "usage", false, purpose)
	cmd.Flags().Func("since", "--usage for this `period`: 30d (the default), 2w, 36h or a date", func(text string) (err error) {
		options.Usage = true
		options.Since, err = usage.ParseSince(text, time.Now())
		return err
	})
}

// bindFormat declares --format. The first of formats is the default.
func bindFormat(cmd *cobra.Command, formats ...string) *string {
	value := &choice{value: formats[0], choices: formats}
	cmd.Flags().Var(value, "format", "output `format`: "+strings.Join(formats, ", "))
	complete(cmd, "format", formats...)
	return &value.value
}

// A choice is a flag that takes one of a few words.
type choice struct {
	value   string
	choices []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "string" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.choices, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.choices, ", "))
	}
	c.value = value
	return nil
}

// complete offers fixed values for a flag. Registering fails only for a flag that does not exist.
func complete(cmd *cobra.Command, flag string, values ...string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp))
}

func completeServers(options *analyze.Options) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return analyze.ServerNames(*options), cobra.ShellCompDirectiveNoFileComp
	}
}
