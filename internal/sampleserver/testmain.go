package sampleserver

import (
	"log"
	"os"
	"slices"
)

const asSample = "as-sample"

// Command returns a command line that serves a sample, in a test binary whose TestMain calls RunTests.
func Command(name string) []string { return []string{os.Args[0], name, asSample} }

// RunTests calls run with a scratch home, so that no test can reach the user's own files.
// In a process that Command started, it serves the sample instead.
func RunTests(run func() int) {
	if slices.Contains(os.Args, asSample) {
		Main()
		return
	}
	home, err := os.MkdirTemp("", "home")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	_ = os.Setenv("HOME", home)
	_ = os.Setenv("USERPROFILE", home)
	// The race detector otherwise sleeps for a second at every exit.
	_ = os.Setenv("GORACE", "atexit_sleep_ms=0")
	for _, name := range []string{
		"XDG_CONFIG_HOME", "APPDATA", "LOCALAPPDATA",
		"CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME", "CURSOR_CONFIG_DIR",
		"GEMINI_SANDBOX", "NODE_EXTRA_CA_CERTS", // These keep servers from being wrapped.
		"GIT_DIR", "GIT_INDEX_FILE", // A git hook that runs the tests sets these.
	} {
		_ = os.Unsetenv(name)
	}
	run()
}
