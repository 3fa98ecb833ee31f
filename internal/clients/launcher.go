package clients

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mattn/go-shellwords"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
)

// A launcher turns one entry into a launch, by the rules of its format.
type launcher struct {
	env    *Env
	server *Server
	entry  Entry
	// environ is the client's own environment, from which variables are expanded.
	environ []string
	spec    launch.Spec
	// remote is true while a URL or a header is being expanded, and inEnv while a value of env is.
	remote, inEnv bool
}

// resolveLaunch sets server.Launch, looking through our proxy.
func resolveLaunch(e *Env, server *Server, environ []string) {
	wrapsCommand := server.Proxy != nil && len(server.Proxy.Command) > 0
	l := launcher{env: e, server: server, entry: server.Entry, environ: environ}
	if wrapsCommand {
		l.entry = server.Own
	}
	l.spec = launch.Spec{Env: environ, Dir: e.Machine.Dir, Capabilities: server.Client.capabilities, StopGrace: server.Client.stopGrace}
	if project := server.Source.Project; project != "" {
		l.spec.Project = e.RealDir(project) // One project has one catalog, by whatever path it is reached.
	}
	// A variable or a relative path in a personal entry's cwd leads into whichever project is open.
	l.spec.OwnsDir = server.Scope == Project || (filepath.IsAbs(l.entry.Cwd) && !strings.Contains(l.entry.Cwd, "$"))
	l.prepare()
	if l.entry.URL != "" {
		l.reachURL()
	} else {
		l.runCommand()
	}
	if server.Format.finish != nil {
		server.Format.finish(&l)
	}
	l.spec.Env = e.Machine.WithVars(l.spec.Env, l.spec.Vars)
	server.Launch = l.spec
	if server.Proxy != nil && !wrapsCommand && !server.Proxy.FromConfig() {
		proxy := *server.Proxy
		proxy.URL = l.expand(proxy.URL)
		var fault string
		server.Launch, fault = ThroughURL(e.Machine, proxy, l.spec)
		if fault != "" {
			server.fail(fault)
		}
	}
}

func (l *launcher) prepare() {
	if prepare := l.server.Format.prepare; prepare != nil {
		prepare(l)
	}
}

func (l *launcher) runCommand() {
	l.spec.Command = l.expand(l.entry.Command)
	for _, arg := range l.entry.Args {
		l.spec.Args = append(l.spec.Args, l.expand(arg))
	}
	if l.entry.Cwd != "" {
		l.spec.Dir = paths.Absolute(l.spec.Dir, l.expand(l.entry.Cwd))
	}
	if l.entry.EnvFile != "" {
		l.readEnvFile(paths.Absolute(cmp.Or(l.server.Source.Project, l.spec.Dir), l.expand(l.entry.EnvFile)))
	}
	l.inEnv = true
	for _, name := range slices.Sorted(maps.Keys(l.entry.Env)) {
		l.setVar(name, l.expand(l.entry.Env[name]))
	}
	l.inEnv = false
}

func (l *launcher) reachURL() {
	l.remote = true
	l.spec.URL, l.spec.Transport = l.expand(l.entry.URL), transportOf(l.entry.Type)
	if l.spec.URL == "" {
		l.server.fail("its URL is empty once the variables are filled in")
	}
	for _, name := range slices.Sorted(maps.Keys(l.entry.Headers)) {
		l.spec.SetHeader(name, l.expand(l.entry.Headers[name]))
	}
}

func (l *launcher) setVar(name, value string) {
	if l.spec.Vars == nil {
		l.spec.Vars = map[string]string{}
	}
	l.spec.Vars[name] = value
}

func (l *launcher) expand(text string) string {
	if l.server.Format.expand == nil {
		return text
	}
	return l.server.Format.expand(l, text)
}

// variable returns the value of one of the client's variables, and notes one that has none.
func (l *launcher) variable(name string) (string, bool) {
	value, set := l.env.Machine.Lookup(l.environ, name)
	if !set && !slices.Contains(l.server.Unset, name) {
		l.server.Unset = append(l.server.Unset, name)
	}
	return value, set
}

// plainVariable resolves a reference that is just a variable's name.
func (l *launcher) plainVariable(reference string) (string, bool) {
	if !isVariableName(reference) {
		return "", false
	}
	return l.variable(reference)
}

// variableOrDefault resolves NAME or NAME:-DEFAULT. Unlike in a shell, an empty value beats the default.
func (l *launcher) variableOrDefault(reference string) (string, bool) {
	name, fallback, hasDefault := strings.Cut(reference, ":-")
	if !isVariableName(name) {
		return "", false
	}
	if _, set := l.env.Machine.Lookup(l.environ, name); !set && hasDefault {
		return fallback, true
	}
	return l.variable(name)
}

// startOutsideProjects starts the server at the top of the file system, where a desktop program itself starts.
func (l *launcher) startOutsideProjects() {
	l.spec.Dir = filepath.VolumeName(l.spec.Dir) + string(filepath.Separator)
}

// inheritOnly cuts the inherited environment down to the basics of the system and these variables.
func (l *launcher) inheritOnly(names ...string) {
	basics := []string{"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"}
	if l.env.Machine.OS == "windows" {
		basics = []string{"APPDATA", "COMSPEC", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "PATH", "PATHEXT",
			"PROCESSOR_ARCHITECTURE", "PROGRAMFILES", "SYSTEMDRIVE", "SYSTEMROOT", "TEMP", "TMP", "USERNAME", "USERPROFILE"}
	}
	names = slices.Concat(basics, names)
	l.withhold(func(name string) bool {
		return !slices.ContainsFunc(names, func(kept string) bool { return l.env.Machine.SameName(kept, name) })
	})
}

// withhold takes the variables for which unwanted is true out of the inherited environment.
func (l *launcher) withhold(unwanted func(name string) bool) {
	l.spec.Env = slices.DeleteFunc(slices.Clone(l.spec.Env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return unwanted(name)
	})
}

// export adds variables that the client gives every server.
func (l *launcher) export(vars map[string]string) {
	l.spec.Env = l.env.Machine.WithVars(l.spec.Env, vars)
}

// replaceBraced replaces each ${REFERENCE} that resolve knows, in one pass and with no nesting.
func replaceBraced(text string, resolve func(reference string) (string, bool)) string {
	var out strings.Builder
	for {
		before, after, opens := strings.Cut(text, "${")
		reference, rest, closes := strings.Cut(after, "}")
		if !opens || !closes {
			return out.String() + text
		}
		value, ok := resolve(reference)
		if !ok {
			value = "${" + reference + "}"
		}
		out.WriteString(before)
		out.WriteString(value)
		text = rest
	}
}

// replaceDollars is replaceBraced for a client that takes $NAME too.
func replaceDollars(text string, resolve func(reference string) (string, bool)) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		reference, rest := cutReference(after)
		value, ok := resolve(reference)
		if !ok {
			value = "$" + after[:len(after)-len(rest)]
		}
		out.WriteString(value)
		text = rest
	}
}

// cutReference splits what follows a dollar sign into the reference, with or without braces, and the rest.
func cutReference(text string) (reference, rest string) {
	if reference, rest, closed := strings.Cut(text, "}"); closed && strings.HasPrefix(reference, "{") {
		return reference[1:], rest
	}
	rest = strings.TrimLeftFunc(text, func(r rune) bool { return plain.IsAlphanumeric(r) || r == '_' })
	return text[:len(text)-len(rest)], rest
}

func isVariableName(text string) bool { return onlyOf(text, "_") && (text[0] < '0' || text[0] > '9') }

// UnlistedVariables names the variables that files give a server although its entry does not list them:
// those of an envFile or of the client's settings. environ is the client's own environment.
func (s *Server) UnlistedVariables(environ []string) []string {
	var names []string
	for _, pair := range s.Launch.Env {
		name, _, _ := strings.Cut(pair, "=")
		_, listed := s.Entry.Env[name]
		ofClient := name == s.Client.Marker || slices.Contains(s.Client.exports, name)
		if !listed && !ofClient && !slices.Contains(environ, pair) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// SplitCommandLine takes apart a command that holds its arguments too. A real path stays whole.
func SplitCommandLine(e *Env, spec *launch.Spec) {
	if !strings.Contains(spec.Command, " ") || e.Exists(paths.Absolute(spec.Dir, spec.Command)) {
		return
	}
	line := spec.Command
	if e.Machine.OS == "windows" {
		line = strings.ReplaceAll(line, `\`, `\\`)
	}
	parser := &shellwords.Parser{}
	words, err := parser.Parse(line)
	if err != nil || parser.Position >= 0 || len(words) == 0 {
		return
	}
	if !strings.ContainsAny(words[0], `/\`) || e.Exists(paths.Absolute(spec.Dir, words[0])) {
		spec.Command, spec.Args = words[0], append(words[1:], spec.Args...)
	}
}
