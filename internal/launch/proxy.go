package launch

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
)

// Program is the name of our binary, and the key of a hub's entry.
const Program = "mcpbudget"

// Version is our version. A release build sets it.
var Version = "0.1.0-dev"

// A Mode is the way in which a client sees a server.
type Mode string

// The modes that --mode takes, from the mildest to the lightest.
const (
	// Passthrough lists every tool whole.
	Passthrough Mode = "passthrough"
	// Outline lists every tool under its own name with less prose, and Names with no parameters.
	Outline Mode = "outline"
	Names   Mode = "names"
	// ToolSearch hides tools behind meta-tools.
	ToolSearch Mode = "tool-search"
)

// The other ways in which an entry can stand: started by the client, or moved to a lazy file for a hub or for agents.
const (
	Direct   Mode = "direct"
	Hub      Mode = "hub"
	Isolated Mode = "isolated"
)

// ModeHelp lists the modes in a sentence.
const ModeHelp = "outline (the default), names, passthrough or tool-search"

// Modes lists the values of --mode.
func Modes() []string {
	return []string{string(Outline), string(Names), string(Passthrough), string(ToolSearch)}
}

// Wrapped reports whether m is a value of --mode.
func (m Mode) Wrapped() bool { return m == ToolSearch || m.KeepsNames() }

// KeepsNames reports whether every tool is listed under its own name, so that the client's rules apply by themselves.
func (m Mode) KeepsNames() bool { return m == Passthrough || m.Shortens() }

// Shortens reports whether every tool is listed, but not whole.
func (m Mode) Shortens() bool { return m == Outline || m == Names }

// The names of the meta-tools, which an entry's include filter has to admit.
const (
	SearchTools = "search_tools"
	UseTool     = "use_tool"
	ReadTool    = "read_tool"
)

// SearchToolsAside is our name for search_tools where tools keep their names, and the server has one of that name.
const SearchToolsAside = SearchTools + "_2"

// MetaTools lists the names of the meta-tools.
func MetaTools() []string { return []string{SearchTools, UseTool, ReadTool} }

// IsMetaTool reports whether name is one of them.
func IsMetaTool(name string) bool { return slices.Contains(MetaTools(), name) }

// MayBeOurs reports whether the proxy may add a tool of this name: one of those, SearchToolsAside or the reader of results.
func MayBeOurs(name string) bool {
	return IsMetaTool(name) || name == SearchToolsAside || IsReader(name)
}

// OnlyForMeta reports whether name is in an entry's include filter for a meta-tool's sake, and not for a server's tool.
func (p Proxy) OnlyForMeta(name string) bool {
	return MayBeOurs(name) && !slices.Contains(p.Include, name)
}

// Never is the idle timeout of a server that is never stopped. It is spelled 0 in flags and settings.
const Never time.Duration = -1

// A Proxy is the command line of `mcpbudget proxy`. A zero field was not given, and the settings decide it.
type Proxy struct {
	// Name is the server's key in the client's config, which is the name that rules use.
	Name string
	Mode Mode
	// Pin, Include and Exclude hold globs over tool names; see Match.
	Pin, Include, Exclude       []string
	IdleTimeout, StartupTimeout time.Duration
	PrefixTools                 bool
	LogLevel                    string
	// MaxResult.All is the flag. Only the settings give limits by glob.
	MaxResult ResultLimits

	// Command is the one stdio server: everything after "--".
	Command []string

	// URL is the one remote server. URLEnv names a variable that holds it, for a URL with a secret in it.
	URL, URLEnv string
	Transport   Transport
	// HeaderEnv holds HEADER=VARIABLE pairs, so that header values stay out of the command line.
	HeaderEnv []string
	// BearerEnv names a variable that holds a bearer token.
	BearerEnv string

	// Config is a file of many servers. A relative path is looked for in the working folder and then upward.
	Config string
	// Client names the client whose format and variables Config uses.
	// With one server, it says that a config of that client runs the proxy.
	Client string
	// Servers limits Config to these entries. With Name set to the only one, it is served as if wrapped in place.
	Servers []string
	// Digest is the digest that the served definitions in Config must have.
	Digest string

	// FromProject serves the entry that Client would start under Name if it did not start this proxy.
	FromProject bool

	// Marked makes the command line recognisable when the binary has another name than ours.
	Marked bool
}

// Bind declares the proxy's flags on flags.
func (p *Proxy) Bind(flags *pflag.FlagSet) {
	flags.StringVar(&p.Name, "name", "", "the server's `name` in the client's config")
	flags.StringVar((*string)(&p.Mode), "mode", "", "`mode`: "+ModeHelp)
	flags.StringArrayVar(&p.Pin, "pin", nil, "list the tools matching `glob` whole")
	flags.StringArrayVar(&p.Include, "include", nil, "serve only the tools matching `glob`")
	flags.StringArrayVar(&p.Exclude, "exclude", nil, "never serve the tools matching `glob`")
	flags.DurationVar(&p.IdleTimeout, "idle-timeout", 0, "stop a server that is idle this long; 0 never does (default: 5m, if its calls only read)")
	flags.DurationVar(&p.StartupTimeout, "startup-timeout", 0, "how long a server may take to start (default 30s)")
	flags.IntVar(&p.MaxResult.All, "max-result", 0, "send a preview in place of a result of over this many `tokens` (default: no limit)")
	flags.BoolVar(&p.PrefixTools, "prefix-tools", false, "put the server's name before each tool of a passthrough hub")
	flags.StringVar(&p.LogLevel, "log-level", "", "`level`: debug, info (the default), warn or error")
	flags.StringVar(&p.URL, "url", "", "serve the remote server at `URL`")
	flags.StringVar(&p.URLEnv, "url-env", "", "take the URL from this environment `variable`")
	flags.StringVar((*string)(&p.Transport), "transport", "", "`transport`: http or sse (default: try both)")
	flags.StringArrayVar(&p.HeaderEnv, "header-env", nil, "send a header whose value is in a variable: `HEADER=VARIABLE`")
	flags.StringVar(&p.BearerEnv, "bearer-env", "", "send the bearer token that is in this `variable`")
	flags.StringVar(&p.Config, "config", "", "serve every server in `file`")
	flags.StringVar(&p.Client, "client", "", "read --config as this `client` would; with one server, hide no tool unless the entry is found")
	flags.StringArrayVar(&p.Servers, "server", nil, "serve only the server of this `name` from --config")
	flags.StringVar(&p.Digest, "digest", "", "refuse --config unless its definitions have this `digest`")
	flags.BoolVar(&p.FromProject, "from-project", false, "serve the project's entry of this --name, as --client would start it")
	flags.BoolVar(&p.Marked, Program, false, "mark the entry as ours when the binary has another name")
}

// Finish completes p from the parsed flags that Bind declared, and checks it.
func (p *Proxy) Finish(flags *pflag.FlagSet) error {
	if flags.NArg() > 0 {
		if flags.ArgsLenAtDash() != 0 {
			return errors.New("put -- before the server's command: mcpbudget proxy -- COMMAND ARG")
		}
		p.Command = flags.Args()
	}
	if p.IdleTimeout < 0 || p.StartupTimeout < 0 {
		return errors.New("a timeout cannot be negative")
	}
	if err := CheckMaxResult(p.MaxResult.All); err != nil {
		return err
	}
	if flags.Changed("idle-timeout") && p.IdleTimeout == 0 {
		p.IdleTimeout = Never
	}
	if p.Mode != "" && !p.Mode.Wrapped() {
		return fmt.Errorf("unknown --mode %q: use %s", p.Mode, ModeHelp)
	}
	if p.Transport != "" && p.Transport != HTTP && p.Transport != SSE {
		return fmt.Errorf("unknown --transport %q: use http or sse", p.Transport)
	}
	targets := 0
	for _, given := range []bool{len(p.Command) > 0, p.URL != "", p.URLEnv != "", p.Config != "", p.FromProject} {
		if given {
			targets++
		}
	}
	if targets == 0 && flags.ArgsLenAtDash() == 0 {
		return errors.New("put the server's command after --")
	}
	if targets > 1 {
		return errors.New("give only one of -- COMMAND, --url, --url-env, --config and --from-project")
	}
	return nil
}

// FromConfig reports whether the servers come from a file and not from the command line.
func (p Proxy) FromConfig() bool { return len(p.Command) == 0 && p.URL == "" && p.URLEnv == "" }

// IsHub reports whether p puts the servers of a file behind one entry.
func (p Proxy) IsHub() bool {
	return p.FromConfig() && !p.FromProject && (len(p.Servers) != 1 || p.Servers[0] != p.Name)
}

// Args returns the arguments, from "proxy" on, with which the binary at command runs p.
func (p Proxy) Args(command string) []string {
	args := []string{"proxy"}
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				args = append(args, "--"+flag, value)
			}
		}
	}
	if !isOurs(command) {
		args = append(args, "--"+Program)
	}
	add("name", p.Name)
	add("mode", string(p.Mode))
	add("pin", p.Pin...)
	add("include", p.Include...)
	add("exclude", p.Exclude...)
	if p.IdleTimeout != 0 {
		add("idle-timeout", max(p.IdleTimeout, 0).String())
	}
	if p.StartupTimeout != 0 {
		add("startup-timeout", p.StartupTimeout.String())
	}
	if p.MaxResult.All != 0 {
		add("max-result", strconv.Itoa(p.MaxResult.All))
	}
	if p.PrefixTools {
		args = append(args, "--prefix-tools")
	}
	add("log-level", p.LogLevel)
	add("url", p.URL)
	add("url-env", p.URLEnv)
	add("transport", string(p.Transport))
	add("header-env", p.HeaderEnv...)
	add("bearer-env", p.BearerEnv)
	add("config", p.Config)
	if p.FromProject {
		args = append(args, "--from-project")
	}
	add("client", p.Client)
	add("server", p.Servers...)
	add("digest", p.Digest)
	if len(p.Command) > 0 {
		args = append(append(args, "--"), p.Command...)
	}
	return args
}

// Runs reports whether an entry with this command and these arguments runs our proxy.
func Runs(command string, args []string) bool {
	return len(args) > 0 && args[0] == "proxy" && (isOurs(command) || (len(args) > 1 && args[1] == "--"+Program))
}

// Read returns the proxy that an entry with this command and these arguments runs, or nil if it runs something else.
func Read(command string, args []string) (*Proxy, error) {
	if !Runs(command, args) {
		return nil, nil
	}
	proxy, err := Parse(args)
	if err != nil {
		return nil, err
	}
	return &proxy, nil
}

// Headers yields each header of HeaderEnv with the variable that carries its value.
func (p Proxy) Headers() iter.Seq2[string, string] {
	return func(yield func(header, variable string) bool) {
		for _, pair := range p.HeaderEnv {
			header, variable, _ := strings.Cut(pair, "=")
			if !yield(header, variable) {
				return
			}
		}
	}
}

// Parse reads arguments for which Runs is true.
func Parse(args []string) (Proxy, error) {
	var p Proxy
	flags := pflag.NewFlagSet("proxy", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	p.Bind(flags)
	if err := flags.Parse(args[1:]); err != nil {
		return Proxy{}, err
	}
	err := p.Finish(flags)
	return p, err
}

// isOurs takes both separators on every system, because a shared config may come from another one.
func isOurs(command string) bool {
	name := strings.ToLower(command[strings.LastIndexAny(command, `/\}`)+1:])
	return strings.TrimSuffix(name, ".exe") == Program
}
