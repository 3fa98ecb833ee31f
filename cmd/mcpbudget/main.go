// Command mcpbudget measures what MCP servers cost, holds a project to a budget, and makes heavy servers lazy.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"mcpbudget/internal/plain"
)

// Exit statuses other than success.
const (
	exitBreach      = 1
	exitFailed      = 2
	exitInterrupted = 130
)

// An exitStatus is the error of a command that has already said all there is to say.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func main() {
	os.Exit(run())
}

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	err := newRootCmd(os.Args[1:]).ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		fmt.Fprintln(os.Stderr, "mcpbudget: interrupted")
		return exitInterrupted
	}
	fmt.Fprintln(os.Stderr, "mcpbudget:", plain.Text(err.Error()))
	return exitFailed
}
