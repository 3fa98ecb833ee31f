package analyze

import (
	"context"

	"mcpbudget/internal/gate"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/settings"
)

// CheckOptions say what Check holds a project to.
type CheckOptions struct {
	// Options give the folder, the clients, the counting and the way servers start.
	// With Configs, those files are measured and the lock plays no part. With Servers, only those and their hubs are checked.
	Options
	// These override the settings when they are Given.
	Budget, ServerBudget, ContextBudget Budget
	// Live measures even if there is a lock, and reports the drift from it.
	Live bool
	// Base is a git ref whose lock and prompts to compare with.
	Base string
}

// Check holds the project's shared files to their budgets. With a lock, and unless options ask for Live,
// it starts no server and reads nothing personal.
// The error is for bad options, settings, ref or lock, or the end of ctx.
func Check(ctx context.Context, options CheckOptions) (*CheckResult, error) {
	return gate.Check(ctx, gate.CheckOptions{
		Options: selection.Options(options.Options), Live: options.Live, Base: options.Base,
		Budget: settings.Budget(options.Budget), ServerBudget: settings.Budget(options.ServerBudget), ContextBudget: settings.Budget(options.ContextBudget),
	})
}

// LockOptions say what Lock measures.
type LockOptions struct {
	// Options give the folder, the encoding and the way servers start. With Clients or Servers, the lock keeps its record of the others.
	Options
	// Changed measures only the servers that the lock no longer covers, and keeps its record of the others.
	Changed bool
}

// Lock measures the servers in the project's shared files and writes mcpbudget.lock in its top folder.
// The error is for bad options or settings, a failed write, or the end of ctx.
func Lock(ctx context.Context, options LockOptions) (*LockResult, error) {
	return gate.Lock(ctx, gate.LockOptions{Options: selection.Options(options.Options), Changed: options.Changed})
}
