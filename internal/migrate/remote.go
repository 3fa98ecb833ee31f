package migrate

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/splice"
	"mcpbudget/internal/workspace"
)

// The variables that carry what must stay out of a command line.
const (
	urlVariable    = "MCPBUDGET_URL"
	headerVariable = "MCPBUDGET_HEADER_"
)

// A url entry of Codex names the variable that holds its token in bearerKey. A command gets only those in forwardKey.
const (
	bearerKey  = "bearer_token_env_var"
	forwardKey = "env_vars"
)

// errNoURLForm is for an entry that was written by hand: migrate makes only those that it can undo.
var errNoURLForm = errors.New("it cannot be written as a url entry")

// wrapRemote turns url into command and headers into env where they stand, so that their values keep their
// spelling and the client still expands them. proxy.Transport is set.
func (def definition) wrapRemote(command string, proxy launch.Proxy) error {
	if err := def.checkRemote(); err != nil {
		return err
	}
	urlKey, headersKey := urlKeyIn(def.Node, def.in.format), def.in.format.HeadersKey
	if headers := def.Get(headersKey); headers != nil {
		headers.Mark()
		for _, header := range headers.Keys() {
			variable := variableFor(header, headers.Keys())
			headers.Rename(header, variable)
			proxy.HeaderEnv = append(proxy.HeaderEnv, header+"="+variable)
		}
		def.Rename(headersKey, "env")
	}
	if proxy.BearerEnv = def.Get(bearerKey).Text(); proxy.BearerEnv != "" {
		def.Rename(bearerKey, forwardKey)
		forwarded := def.Array()
		forwarded.Prepend(def.Replace(forwardKey, forwarded))
	}
	def.Rename(urlKey, "command")
	address := def.Replace("command", def.String(command))
	args := def.Add(def.Index("command")+1, "args", "[]")
	if proxy.URL = address.Text(); secret.URL(proxy.URL) != proxy.URL || strings.ContainsAny(proxy.URL, "$%?#@") {
		proxy.URL, proxy.URLEnv = "", urlVariable
		env := def.Get("env")
		if env == nil {
			env = def.Add(def.Index("args")+1, "env", "{}")
		}
		env.Add(env.Len(), urlVariable, `""`)
		env.Replace(urlVariable, address)
	}
	texts := proxy.Args(command)
	nodes := def.strings(texts)
	if proxy.URL != "" {
		nodes[slices.Index(texts, "--url")+1] = address
	}
	args.Prepend(nodes...)
	def.forwardNetwork(proxy.BearerEnv)
	if def.Get(def.in.format.TypeKey) != nil {
		def.Replace(def.in.format.TypeKey, def.String("stdio"))
	}
	return nil
}

// checkRemote refuses a url entry that the proxy would not reach exactly as the client does.
// An entry with an unknown key is unwrappable, and does not come this far.
func (def definition) checkRemote() error {
	format := def.in.format
	urlKey := urlKeyIn(def.Node, format)
	for _, key := range def.Keys() {
		signsIn := slices.Contains(format.SignInKeys, key)
		carried := key == urlKey || key == format.HeadersKey || key == format.TypeKey || key == bearerKey && signsIn
		if !carried && (signsIn || slices.Contains(format.URLKeys, key) || slices.Contains(workspace.CommandKeys, key)) {
			return fmt.Errorf("the proxy cannot carry its %q", key)
		}
	}
	headers := def.Get(format.HeadersKey)
	if headers != nil && !headers.IsTable() || len(headers.Members()) != headers.Len() || len(def.Members()) != def.Len() {
		return errors.New("it repeats a key, or its headers are no table")
	}
	values := headers.Members()
	values["URL"] = def.Get(urlKey)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if name == "" || strings.ContainsAny(name, "=$") {
			return fmt.Errorf("%q is no name for a header", name)
		}
		if variable := format.Withholds(values[name].Text()); variable != "" {
			return fmt.Errorf("the client withholds %s from a remote server, but would hand it to the proxy", variable)
		}
	}
	return nil
}

func variableFor(header string, taken []string) string {
	variable := headerVariable + strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(header))
	for slices.Contains(taken, variable) {
		variable += "_"
	}
	return variable
}

func (def definition) unwrapRemote(proxy launch.Proxy) error {
	env := def.Get("env")
	address := env.Get(proxy.URLEnv)
	if proxy.URL != "" {
		address = def.String(proxy.URL)
		if at := slices.Index(def.Get("args").Strings(), proxy.URL); at >= 0 {
			address = def.Get("args").At(at)
		}
	}
	headers := map[string]string{}
	for _, pair := range proxy.HeaderEnv {
		header, variable, _ := strings.Cut(pair, "=")
		headers[variable] = header
	}
	for _, variable := range appendNew(slices.Sorted(maps.Keys(headers)), proxy.URLEnv) {
		if variable != "" && env.Get(variable) == nil {
			return fmt.Errorf("%w, because its env does not define %s", errNoURLForm, variable)
		}
	}
	if len(def.in.format.URLKeys) == 0 {
		return fmt.Errorf("%w in this client", errNoURLForm)
	}
	if err := def.dropForwarded(proxy.BearerEnv); err != nil {
		return err
	}
	urlKey, kind := def.remoteForm(proxy.Transport)
	def.Replace("command", address)
	def.Rename("command", urlKey)
	def.Delete("args")
	def.setType(kind, urlKey)
	def.restoreHeaders(headers, proxy.URLEnv)
	return nil
}

// setType gives the entry a type, or with "" takes it away. A new one goes before the URL.
func (def definition) setType(kind, urlKey string) {
	switch key := def.in.format.TypeKey; {
	case kind == "":
		def.Delete(key)
	case def.Get(key) == nil:
		def.Add(def.Index(urlKey), key, jsondoc.String(kind))
	default:
		def.Replace(key, def.String(kind))
	}
}

// remoteForm returns the key for the URL and the type, or "" for none, that give a transport.
func (def definition) remoteForm(transport launch.Transport) (urlKey, kind string) {
	format, original := def.in.format, def.in.original(def.name)
	urlKey, kind = urlKeyIn(original, format), original.Get(def.in.format.TypeKey).Text()
	typed := def.Get(def.in.format.TypeKey) != nil
	if urlKey != "" && typed == (kind != "") && (!typed || strings.Contains(strings.ToLower(kind), string(transport))) {
		return urlKey, kind
	}
	// One format has a key of its own for Streamable HTTP.
	const httpKey = "httpUrl"
	if slices.Contains(format.URLKeys, httpKey) && transport == launch.HTTP && !typed {
		return httpKey, ""
	}
	urlKey = format.URLKeys[slices.IndexFunc(format.URLKeys, func(key string) bool { return key != httpKey })]
	if format.TypeKey == "" {
		return urlKey, ""
	}
	return urlKey, string(transport)
}

// urlKeyIn returns the key that holds an entry's URL, or "".
func urlKeyIn(entry *splice.Node, format *workspace.Format) string {
	for _, key := range format.URLKeys {
		if entry.Get(key).Text() != "" {
			return key
		}
	}
	return ""
}

// restoreHeaders turns env back into headers. Variables that the user added stay, and are never sent.
func (def definition) restoreHeaders(headers map[string]string, urlVariable string) {
	env, headersKey := def.Get("env"), def.in.format.HeadersKey
	if env == nil {
		return
	}
	if env.Len() == 1 && env.Get(urlVariable) != nil {
		def.Rename("env", headersKey)
		def.empty(headersKey)
		return
	}
	env.Delete(urlVariable)
	if env.Len() == len(headers) {
		for variable, header := range headers {
			env.Rename(variable, header)
		}
		def.Rename("env", headersKey)
		return
	}
	for _, variable := range env.Keys() {
		if header, ours := headers[variable]; ours {
			table := def.Get(headersKey)
			if table == nil {
				table = def.Add(def.Index("env"), headersKey, "{}")
			}
			table.Add(table.Len(), header, jsondoc.String(env.Get(variable).Text()))
			env.Delete(variable)
		}
	}
}
