//go:build unix

package migrate

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"syscall"
	"time"

	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
)

// loginShellLacksUs asks as an editor does that was started from the desktop: it runs the user's shell as an
// interactive login shell, with the system's PATH. A shell that gives no answer counts as finding us.
func loginShellLacksUs(ctx context.Context, machine host.Machine) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	const notFound = 42
	shell := exec.CommandContext(ctx, cmp.Or(machine.Getenv("SHELL"), "/bin/sh"), "-i", "-l", "-c", "command -v "+launch.Program+" || exit 42")
	shell.Dir, shell.Env = machine.Home, []string{"HOME=" + machine.Home, "PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"}
	for _, name := range []string{"USER", "LOGNAME", "SHELL", "ZDOTDIR", "XDG_CONFIG_HOME"} {
		if value := machine.Getenv(name); value != "" {
			shell.Env = append(shell.Env, name+"="+value)
		}
	}
	// In our session, an interactive shell would take over the terminal.
	shell.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	exit, ended := errors.AsType[*exec.ExitError](shell.Run())
	return ended && exit.ExitCode() == notFound
}
