package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"mcpbudget/internal/call"
	"mcpbudget/internal/host"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/report"
)

// exitToolError is the status of a call that the tool answered with an error.
const exitToolError = 1

func newCallCmd() *cobra.Command {
	var options call.Options
	cmd := &cobra.Command{
		Use:   "call SERVER TOOL [JSON]",
		Short: "Call one tool and print its result",
		Long: `Start a server, call one tool and print its result.
The arguments are a JSON object, given here or on stdin.

It never runs a tool that a client's rules deny or filter out, or a server that
is off or not approved. A tool that has another restriction, or is not marked
read-only, needs a yes typed on a terminal.

The exit status is 0, 1 for the tool's error, and 2 for a refusal or a failure.`,
		Example: `  mcpbudget call clock get_time '{"zone": "Europe/Oslo"}'
  mcpbudget call warehouse run_query --format json < query.json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 2 || len(args) > 3 {
				return errors.New(`give a server, a tool and at most one JSON object: mcpbudget call SERVER TOOL '{"name": "value"}'`)
			}
			return nil
		},
		ValidArgsFunction: completeCall(&options),
	}
	bindFiles(cmd, &options.Flags)
	cmd.Flags().DurationVar(&options.Flags.Timeout, "timeout", 0, "how long the server may take to start (default 30s)")
	format := bindFormat(cmd, "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		options.Machine, err = host.This()
		if err != nil {
			return err
		}
		options.Server, options.Tool, options.Ask = args[0], args[1], askOnTerminal(cmd.Context())
		switch {
		case len(args) == 3 && args[2] != "-":
			options.Arguments = strings.NewReader(args[2])
		case len(args) == 3 || !report.IsTerminal(os.Stdin):
			options.Arguments, options.Implicit = os.Stdin, len(args) == 2
		}
		options.Print = func(result call.Result) error { return printResult(result, *format) }
		return call.Run(cmd.Context(), options)
	}
	return cmd
}

func completeCall(options *call.Options) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, word string) ([]cobra.Completion, cobra.ShellCompDirective) {
		if len(args) == 0 {
			return completeServers(&options.Flags)(cmd, args, word)
		}
		machine, err := host.This()
		if err != nil || len(args) > 1 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return call.ToolNames(call.Options{Machine: machine, Flags: options.Flags, Server: args[0]}), cobra.ShellCompDirectiveNoFileComp
	}
}

// askOnTerminal returns nil unless a person can see a question. The answer is never taken from a pipe or a file.
func askOnTerminal(ctx context.Context) func(question string) bool {
	// Some CI systems give a job a terminal that nobody is at.
	if !report.IsTerminal(os.Stderr) || os.Getenv("CI") != "" {
		return nil
	}
	keyboard := os.Stdin
	if !report.IsTerminal(keyboard) {
		device := "/dev/tty"
		if runtime.GOOS == "windows" {
			device = "CONIN$"
		}
		var err error
		keyboard, err = os.Open(device)
		if err != nil {
			return nil
		}
	}
	return func(question string) bool { return report.Confirm(ctx, keyboard, os.Stderr, plain.Text(question)) }
}

// printResult gives a pipe the server's bytes, and a terminal only text.
func printResult(result call.Result, format string) error {
	text, omitted := result.JSON+"\n", []string(nil)
	if format != "json" {
		text, omitted = result.Text()
	}
	if report.IsTerminal(os.Stdout) {
		text = plain.Text(strings.ReplaceAll(text, "\r\n", "\n"))
	}
	if _, err := io.WriteString(os.Stdout, text); err != nil {
		return err
	}
	if omitted != nil {
		fmt.Fprintf(os.Stderr, "mcpbudget: left out what is not text (%s); --format json has it\n", plain.ShortLine(strings.Join(omitted, ", "), 80))
	}
	if result.Signature != "" {
		fmt.Fprintln(os.Stderr, plain.Text(result.Signature))
	}
	if result.Failed() {
		return exitStatus(exitToolError)
	}
	return nil
}
