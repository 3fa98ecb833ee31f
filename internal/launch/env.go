package launch

import (
	"os"
	"runtime"
	"slices"
	"strings"
)

// LookupEnv finds a variable among NAME=VALUE pairs, as the system goos does. The last of a repeated name counts.
func LookupEnv(goos string, environ []string, name string) (value string, set bool) {
	for _, pair := range slices.Backward(environ) {
		if len(pair) > len(name) && pair[len(name)] == '=' && SameVariable(goos, pair[:len(name)], name) {
			return pair[len(name)+1:], true
		}
	}
	return "", false
}

// SameVariable reports whether two names are of one variable on the system goos.
func SameVariable(goos, a, b string) bool {
	return a == b || (goos == "windows" && strings.EqualFold(a, b))
}

// Getenv returns a variable of the server's environment. As in os/exec, a nil Env stands for our own.
func (s Spec) Getenv(name string) string {
	if s.Env == nil {
		return os.Getenv(name)
	}
	value, _ := LookupEnv(runtime.GOOS, s.Env, name)
	return value
}
