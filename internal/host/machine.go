// Package host describes the machine on which the clients run: its system, home, working folder and environment.
package host

import (
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/userdir"
)

// A Machine is where the clients run. Tests describe any system with it.
type Machine struct {
	// OS is a GOOS value.
	OS string
	// Home is "" for a user without one, who has no personal files.
	Home string
	// Dir is the folder that the client is launched in.
	Dir string
	// Environ is the environment that the client is launched with, as NAME=VALUE.
	Environ []string
	// SystemRoot goes before system-wide paths such as /etc. It is empty outside tests.
	SystemRoot string
	// State is the folder of our own records, or "".
	State string
	// ParentEnviron is the environment of the process that launched a proxy, where that can be read.
	ParentEnviron []string
	// Withheld holds variables that the client has and did not give to a proxy. They only serve to find its files.
	Withheld []string
	// Consulted, if set, is given the name of each variable that is looked up.
	Consulted func(name string)
}

// New describes this system as seen with another home, working folder and environment.
func New(home, dir string, environ []string) Machine {
	return Machine{OS: runtime.GOOS, Home: home, Dir: dir, Environ: environ, State: userdir.StateIn(home)}
}

// This describes the running process.
func This() (Machine, error) {
	dir, err := os.Getwd()
	if err != nil {
		return Machine{}, fmt.Errorf("find the working folder: %w", err)
	}
	return New(userdir.Home(), dir, os.Environ()), nil
}

// Cache returns the folder of catalogs and token counts, or "".
func (m Machine) Cache() string { return userdir.CacheIn(m.Home) }

// Lookup finds a variable in environ, by the rules of the machine's system.
func (m Machine) Lookup(environ []string, name string) (string, bool) {
	if m.Consulted != nil {
		m.Consulted(name)
	}
	return launch.LookupEnv(m.OS, environ, name)
}

// Getenv returns a variable of the environment that the client is launched with.
func (m Machine) Getenv(name string) string {
	value, _ := m.Lookup(m.Environ, name)
	return value
}

// SameName compares the names of two variables.
func (m Machine) SameName(a, b string) bool { return launch.SameVariable(m.OS, a, b) }

// WithVars returns a copy of environ in which vars are set.
func (m Machine) WithVars(environ []string, vars map[string]string) []string {
	names := slices.Sorted(maps.Keys(vars))
	result := make([]string, 0, len(environ)+len(names))
	for _, pair := range environ {
		name, _, _ := strings.Cut(pair, "=")
		if !slices.ContainsFunc(names, func(set string) bool { return m.SameName(set, name) }) {
			result = append(result, pair)
		}
	}
	for _, name := range names {
		result = append(result, name+"="+vars[name])
	}
	return result
}
