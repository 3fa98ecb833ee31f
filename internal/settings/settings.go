// Package settings reads the project's .mcpbudget.json and the user's config.json.
package settings

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mcpbudget/internal/git"
	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/userdir"
)

// FileName is the name of a project's settings.
const FileName = ".mcpbudget.json"

// Settings hold the project's values over the user's over the defaults.
type Settings struct {
	// Budget is for each client's total. ServerBudget is for each server, and holds only if it is Given.
	Budget, ServerBudget Budget
	// ContextBudget is for each client's whole prompt, and holds only if it is Given.
	ContextBudget Budget
	Window        int
	Encoding      string
	Threshold     int
	Servers       map[string]Server
	// Off holds the ids of the findings that are turned off.
	Off map[string]bool
	// Rules says where each id under "rules" is written, for the package that knows the ids to check them.
	Rules map[string]Place

	// Mode is "" unless a file states it.
	Mode launch.Mode
	// IdleTimeout is 0 unless a file sets it, since the proxy applies its default to fewer servers.
	IdleTimeout, StartupTimeout time.Duration
	LogLevel                    string
	PrefixTools                 bool
}

// A Server holds the overrides for one server. A zero field is not set.
type Server struct {
	Lazy *bool
	Mode launch.Mode
	// Pin holds the user's globs and the project's.
	Pin         []string
	Budget      Budget
	Estimate    int
	IdleTimeout time.Duration
	MaxResult   launch.ResultLimits
	// Place is where the server is named.
	Place Place
}

// A Place is a line of a settings file.
type Place struct {
	File string
	Line int
}

// defaults returns the settings that hold when no file says otherwise.
func defaults() Settings {
	return Settings{
		Budget:         Budget{Percent: 10, Given: true},
		Window:         200_000,
		Encoding:       "o200k_base",
		Threshold:      1000,
		Servers:        map[string]Server{},
		Off:            map[string]bool{},
		Rules:          map[string]Place{},
		StartupTimeout: 30 * time.Second,
		LogLevel:       "info",
	}
}

// Sources say which files Load reads.
type Sources struct {
	// Dir is searched, and then its parents up to Root, for the project's settings.
	Dir, Root string
	// SharedOnly leaves out the user's settings, and looks in Root alone so that the working folder does not matter.
	SharedOnly bool
	// Machine gives the home and the environment that lead to the user's settings. Nil stands for this process.
	Machine *host.Machine
}

// Paths lists the files that Load looks for: the user's, then the project's from the nearest outward.
func (s Sources) Paths() (user string, project []string) {
	root := filepath.Clean(cmp.Or(s.Root, s.Dir))
	if s.SharedOnly {
		return "", []string{s.fileFor(root)}
	}
	if below, ok := paths.Below(root, s.Dir); ok {
		for ; below != "."; below = filepath.Dir(below) {
			project = append(project, filepath.Join(root, below, FileName))
		}
	}
	return s.userFile(), append(project, s.fileFor(root))
}

// fileFor returns the path of a root's settings. A package that has none takes the nearest above it, within its checkout.
func (s Sources) fileFor(root string) string {
	home := userdir.Home()
	if s.Machine != nil {
		home = s.Machine.Home
	}
	top := git.Top(root)
	for folder := range paths.Upward(root) {
		if top == "" || folder == home || !paths.Within(top, folder) {
			break
		}
		if _, err := os.Lstat(filepath.Join(folder, FileName)); err == nil {
			return filepath.Join(folder, FileName)
		}
	}
	return filepath.Join(root, FileName)
}

// userFile honours XDG_CONFIG_HOME on every system. It is "" if the user has no folder for settings.
func (s Sources) userFile() string {
	machine := cmp.Or(s.Machine, new(host.New(userdir.Home(), s.Dir, os.Environ())))
	dir := machine.Getenv("XDG_CONFIG_HOME")
	switch {
	case filepath.IsAbs(dir):
	case machine.OS == "windows":
		dir = cmp.Or(machine.Getenv("APPDATA"), paths.Under(machine.Home, "AppData/Roaming"))
	case machine.OS == "darwin":
		dir = paths.Under(machine.Home, "Library/Application Support")
	case dir == "":
		dir = paths.Under(machine.Home, ".config")
	default:
		return "" // The specification calls a relative path invalid.
	}
	return paths.Under(dir, launch.Program+"/config.json")
}

// Load reads the settings. Its error names the file, the line and the mend; the Settings then hold all that was valid.
func Load(sources Sources) (Settings, error) {
	settings := defaults()
	user, project := sources.Paths()
	_, userErr := settings.readFile(user)
	for _, path := range project {
		if found, err := settings.readFile(path); found {
			return settings, errors.Join(userErr, err)
		}
	}
	return settings, userErr
}

// BudgetOf returns the limit on one server, which holds only if it is Given.
func (s Settings) BudgetOf(server string) Budget {
	return cmp.Or(s.Servers[server].Budget, s.ServerBudget)
}

// Complete returns proxy with every setting that its flags left open filled in, for the server of that name.
// The settings' pins are added to those of the flags.
func (s Settings) Complete(proxy launch.Proxy, server string) launch.Proxy {
	own := s.Servers[server]
	mode := launch.Outline
	if proxy.IsHub() {
		mode = launch.ToolSearch
	}
	proxy.Mode = cmp.Or(proxy.Mode, own.Mode, s.Mode, mode)
	proxy.Pin = slices.Concat(proxy.Pin, own.Pin)
	proxy.IdleTimeout = cmp.Or(proxy.IdleTimeout, own.IdleTimeout, s.IdleTimeout)
	proxy.MaxResult = launch.ResultLimits{All: cmp.Or(proxy.MaxResult.All, own.MaxResult.All), ByGlob: own.MaxResult.ByGlob}
	proxy.StartupTimeout = cmp.Or(proxy.StartupTimeout, s.StartupTimeout)
	proxy.LogLevel = cmp.Or(proxy.LogLevel, s.LogLevel)
	proxy.PrefixTools = proxy.PrefixTools || s.PrefixTools
	return proxy
}

// ContextLimit returns ContextBudget in tokens, or nil if there is none.
func (s Settings) ContextLimit() *int {
	if !s.ContextBudget.Given {
		return nil
	}
	return new(s.ContextBudget.In(s.Window))
}
