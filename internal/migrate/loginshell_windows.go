package migrate

import (
	"context"

	"mcpbudget/internal/host"
)

// loginShellLacksUs is false, since on Windows editors and terminals get the same PATH.
func loginShellLacksUs(context.Context, host.Machine) bool { return false }
