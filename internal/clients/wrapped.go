package clients

import (
	"fmt"
	"maps"
	"slices"

	"mcpbudget/internal/host"
	"mcpbudget/internal/launch"
)

// unwrap sets Proxy and Own for an entry that runs our proxy. The fault says why the proxy would not start.
func (s *Server) unwrap() (fault string) {
	if s.Entry.URL != "" {
		return "" // Its arguments, if it has any, play no part.
	}
	proxy, err := launch.Read(s.Entry.Command, s.Entry.Args)
	if err != nil {
		return "mcpbudget proxy does not take these arguments; see mcpbudget proxy --help"
	}
	s.Proxy = proxy
	switch {
	case proxy == nil || proxy.FromConfig():
		return ""
	case len(proxy.Command) > 0:
		s.Own.Command, s.Own.Args = proxy.Command[0], proxy.Command[1:]
	default:
		s.Own = s.Format.ownURLEntry(s.Entry, *proxy)
	}
	if s.Format.IncludeKey != "" && s.Own.Include == nil {
		s.Own.Include = exactNames(proxy.Include)
	}
	return ""
}

// ownURLEntry returns the url entry that a `proxy --url` entry stands for.
func (f *Format) ownURLEntry(entry Entry, proxy launch.Proxy) Entry {
	own := entry
	own.Command, own.Args, own.Env = "", nil, maps.Clone(entry.Env)
	carried := func(variable string) string {
		value, inEntry := entry.Env[variable]
		delete(own.Env, variable)
		if !inEntry && f.Reference != "" {
			return fmt.Sprintf(f.Reference, variable)
		}
		return value
	}
	own.Type, own.URL = string(proxy.Transport), proxy.URL
	if proxy.URLEnv != "" {
		own.URL = carried(proxy.URLEnv)
	}
	for header, variable := range proxy.Headers() {
		if own.Headers == nil {
			own.Headers = map[string]string{}
		}
		own.Headers[header] = carried(variable)
	}
	if len(own.Env) == 0 {
		own.Env = nil
	}
	return own
}

// exactNames undoes literals. It is nil if there are no globs, or if one is a pattern.
func exactNames(globs []string) []string {
	var names []string
	for _, glob := range globs {
		names = append(names, launch.Unescape(glob))
	}
	if !slices.Equal(literals(names), globs) {
		return nil
	}
	return names
}

// ThroughURL returns the launch of the remote server behind a proxy that runs as process.
func ThroughURL(m host.Machine, proxy launch.Proxy, process launch.Spec) (spec launch.Spec, fault string) {
	spec = process
	spec.Command, spec.Args, spec.Vars, spec.URL, spec.Transport = "", nil, nil, proxy.URL, proxy.Transport
	if proxy.URLEnv != "" {
		spec.URL, _ = m.Lookup(process.Env, proxy.URLEnv)
		if spec.URL == "" {
			fault = fmt.Sprintf("the variable %s, which --url-env names, is not set", proxy.URLEnv)
		}
	}
	for header, variable := range proxy.Headers() {
		value, set := m.Lookup(process.Env, variable)
		if header == "" || !onlyOf(variable, "_.-") {
			keepFirst(&fault, "--header-env takes HEADER=VARIABLE")
		} else if !set {
			keepFirst(&fault, fmt.Sprintf("the variable for the header %s, which --header-env names, is not set", header))
		}
		spec.SetHeader(header, value)
	}
	if proxy.BearerEnv != "" {
		token, _ := m.Lookup(process.Env, proxy.BearerEnv)
		spec.SetHeader("Authorization", "Bearer "+token)
		if token == "" {
			keepFirst(&fault, fmt.Sprintf("the variable %s, which --bearer-env names, is not set", proxy.BearerEnv))
		}
	}
	return spec, fault
}

// ProxyLaunch returns the command, with its variables filled in, by which the client starts a wrapped entry or a hub.
func (s *Server) ProxyLaunch(e *Env) launch.Spec {
	scratch := *s // Expanding notes unset variables on the s.
	l := launcher{env: e, server: &scratch, environ: e.Machine.Environ, spec: launch.Spec{Dir: e.Machine.Dir}}
	l.prepare()
	return launch.Spec{Command: l.expand(s.Entry.Command), Env: s.Launch.Env, Dir: s.Launch.Dir}
}
