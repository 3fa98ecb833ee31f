package launch

import (
	"os"
	"runtime"
	"slices"
	"strings"
)

// Getenv returns a variable of the server's environment. As in os/exec, a nil Env stands for our own.
func (s Spec) Getenv(name string) string {
	if s.Env == nil {
		return os.Getenv(name)
	}
	for _, entry := range slices.Backward(s.Env) {
		key, value, _ := strings.Cut(entry, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}
