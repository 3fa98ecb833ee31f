package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpbudget/internal/plain"
)

// explainFlagError adds the likely mend to an error of the flag parser.
func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		if meant := meantFlag(cmd, unknown.GetSpecifiedName()); meant != "" {
			return fmt.Errorf("%w; did you mean %s?", err, meant)
		}
	}
	if invalid, ok := errors.AsType[*pflag.InvalidValueError](err); ok {
		switch flag := invalid.GetFlag(); flag.Value.Type() {
		case "duration":
			return fmt.Errorf("--%s takes a duration such as 90s or 5m, not %q", flag.Name, invalid.GetValue())
		case "int", "uint16":
			return fmt.Errorf("--%s takes a whole number such as 100, not %q", flag.Name, invalid.GetValue())
		}
	}
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}

// meantFlag returns the flag that word is a slip for, or "".
func meantFlag(cmd *cobra.Command, word string) string {
	if word == "json" && cmd.Flag("format") != nil {
		return "--format json"
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if len(word) > 1 && word[0] == flag.Name[0] {
			names = append(names, flag.Name)
		}
	})
	if nearest := plain.Nearest(word, names); nearest != "" {
		return "--" + nearest
	}
	return ""
}

// noArguments refuses arguments. Most are a flag without its dashes, or a server's name.
func noArguments(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	mend := fmt.Sprintf("see `%s --help`", cmd.CommandPath())
	if cmd.Flag(args[0]) != nil {
		mend = "did you mean --" + args[0] + "?"
	} else if cmd.Flag("server") != nil {
		mend = "to choose a server, use --server NAME"
	}
	return fmt.Errorf("%s takes no arguments; %s", cmd.Name(), mend)
}
