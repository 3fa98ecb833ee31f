package main

import (
	"strings"
	"testing"
)

func TestHelpHasAnExampleAndFitsATerminal(t *testing.T) {
	root := newRootCmd(nil)
	for _, cmd := range append(root.Commands(), root) {
		if cmd.Example == "" {
			t.Errorf("%s has no example", cmd.Name())
		}
		var help strings.Builder
		cmd.SetOut(&help)
		printHelp(cmd, nil)
		for line := range strings.SplitSeq(help.String(), "\n") {
			if len(line) > 80 && !strings.HasPrefix(line, `Use "`) { // That line is cobra's own.
				t.Errorf("the help of %s is wider than 80 columns: %s", cmd.Name(), line)
			}
		}
	}
}
