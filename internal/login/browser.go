package login

import (
	"os"
	"os/exec"
	"runtime"
)

// openBrowser reports whether there was a browser to start.
func openBrowser(address string) bool {
	var browser *exec.Cmd
	switch chosen := os.Getenv("BROWSER"); {
	case chosen != "":
		browser = exec.Command(chosen, address)
	case runtime.GOOS == "windows":
		browser = exec.Command("rundll32", "url.dll,FileProtocolHandler", address)
	case runtime.GOOS == "darwin":
		browser = exec.Command("open", address)
	case os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "":
		browser = exec.Command("xdg-open", address)
	default:
		return false
	}
	if browser.Start() != nil {
		return false
	}
	go func() { _ = browser.Wait() }()
	return true
}
