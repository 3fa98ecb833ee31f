// Package settings reads the project's .mcpbudget.json and the user's config.json.
package settings

import (
	"time"

	"mcpbudget/internal/launch"
)

// FileName is the name of a project's settings.
const FileName = ".mcpbudget.json"

// Settings hold the project's values over the user's over the defaults.
type Settings struct {
	// Budget is for each client's total. ServerBudget is for each server, and zero means none.
	Budget, ServerBudget Budget
	Window               int
	Encoding             string
	Threshold            int
	Servers              map[string]Server
	// Off holds the ids of the findings that are turned off.
	Off map[string]bool

	Mode                        launch.Mode
	IdleTimeout, StartupTimeout time.Duration
	LogLevel                    string
	PrefixTools                 bool
}

// A Server holds the overrides for one server. A zero field is not set.
type Server struct {
	Lazy        *bool
	Mode        launch.Mode
	Pin         []string
	Budget      Budget
	Estimate    int
	IdleTimeout time.Duration
}

// A Budget is a number of tokens or a percentage of the window.
type Budget struct {
	Tokens  int
	Percent float64
}

// In returns the budget in tokens.
func (b Budget) In(window int) int { return b.Tokens + int(b.Percent*float64(window)/100) }

// Sources say which files Load reads.
type Sources struct {
	// Dir is searched, and then its parents up to Root, for the project's settings.
	Dir, Root string
	// SharedOnly leaves out the user's settings.
	SharedOnly bool
}

// Load reads the settings. Its error names the file, the line and the mend; the Settings then hold all that was valid.
func Load(sources Sources) (Settings, error) { panic("unimplemented") }

// Complete returns proxy with every setting that its flags left open filled in, for the server of that name.
func (s Settings) Complete(proxy launch.Proxy, server string) launch.Proxy { panic("unimplemented") }
