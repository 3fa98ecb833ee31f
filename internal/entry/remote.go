package entry

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/splice"
)

// The variables that carry what must stay out of a command line.
const (
	urlVariable    = "MCPBUDGET_URL"
	headerVariable = "MCPBUDGET_HEADER_"
)

// ErrNoURLForm is Unwrap's error for a remote entry that cannot be unwrapped. Such an entry was written by hand.
var ErrNoURLForm = errors.New("it cannot be written as a url entry")

// wrapRemote turns url into command and headers into env where they stand, so that their values keep their
// spelling and the client still expands them. proxy.Transport is set.
func (e Entry) wrapRemote(command string, proxy launch.Proxy) error {
	if err := e.checkRemote(); err != nil {
		return err
	}
	urlKey, headersKey := urlKeyIn(e.Node, e.Format), e.Format.HeadersKey
	if headers := e.Get(headersKey); headers != nil {
		headers.Mark()
		for _, header := range headers.Keys() {
			variable := variableFor(header, headers.Keys())
			headers.Rename(header, variable)
			proxy.HeaderEnv = append(proxy.HeaderEnv, header+"="+variable)
		}
		e.Rename(headersKey, e.Format.EnvKey())
	}
	proxy.BearerEnv = e.Get(clients.BearerKey).Text()
	if proxy.BearerEnv != "" {
		e.Rename(clients.BearerKey, clients.ForwardKey)
		forwarded := e.Array()
		forwarded.Prepend(e.Replace(clients.ForwardKey, forwarded))
	}
	e.Rename(urlKey, "command")
	address, argsKey := e.Replace("command", e.String(command)), "args"
	if e.Format.ListsCommand {
		argsKey = "command"
		e.Replace(argsKey, e.Array())
	} else {
		e.Add(e.Index("command")+1, argsKey, "[]")
	}
	proxy.URL = address.Text()
	if secret.URL(proxy.URL) != proxy.URL || strings.ContainsAny(proxy.URL, "${%?#@") {
		proxy.URL, proxy.URLEnv = "", urlVariable
		env := e.Get(e.Format.EnvKey())
		if env == nil {
			env = e.Add(e.Index(argsKey)+1, e.Format.EnvKey(), "{}")
		}
		env.Add(env.Len(), urlVariable, `""`)
		env.Replace(urlVariable, address)
	}
	texts := proxy.Args(command)
	if e.Format.ListsCommand {
		texts = slices.Insert(texts, 0, command)
	}
	nodes := e.strings(texts)
	if proxy.URL != "" {
		nodes[slices.Index(texts, "--url")+1] = address
	}
	e.Get(argsKey).Prepend(nodes...)
	e.forwardNetwork(proxy.BearerEnv)
	if e.Get(e.Format.TypeKey) != nil {
		e.Replace(e.Format.TypeKey, e.String(e.Format.LocalType()))
	}
	return nil
}

// checkRemote refuses a url entry that the proxy would not reach exactly as the client does.
// An entry with an unknown key is unwrappable, and does not come this far.
func (e Entry) checkRemote() error {
	format := e.Format
	urlKey := urlKeyIn(e.Node, format)
	for _, key := range e.Keys() {
		signsIn := slices.Contains(format.SignInKeys, key)
		carried := key == urlKey || key == format.HeadersKey || key == format.TypeKey || (key == clients.BearerKey && signsIn)
		if !carried && (signsIn || slices.Contains(format.URLKeys, key) || slices.Contains(clients.CommandKeys, key)) {
			return fmt.Errorf("the proxy cannot carry its %q", key)
		}
	}
	headers := e.Get(format.HeadersKey)
	if (headers != nil && !headers.IsTable()) || len(headers.Members()) != headers.Len() || len(e.Members()) != e.Len() {
		return errors.New("it repeats a key, or its headers are no table")
	}
	values := headers.Members()
	values["URL"] = e.Get(urlKey)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if name == "" || strings.ContainsAny(name, "=${") {
			return fmt.Errorf("%q is no name for a header", name)
		}
		if variable := format.Withholds(values[name].Text()); variable != "" {
			return fmt.Errorf("the client withholds %s from a remote server, but would hand it to the proxy", variable)
		}
	}
	return nil
}

// variableFor returns the name of the variable that is to carry a header.
func variableFor(header string, taken []string) string {
	variable := headerVariable + strings.Map(func(r rune) rune {
		if ('A' <= r && r <= 'Z') || ('0' <= r && r <= '9') {
			return r
		}
		return '_'
	}, strings.ToUpper(header))
	for slices.Contains(taken, variable) {
		variable += "_"
	}
	return variable
}

// unwrapRemote undoes wrapRemote.
func (e Entry) unwrapRemote(proxy launch.Proxy) error {
	env := e.Get(e.Format.EnvKey())
	address, argsKey := env.Get(proxy.URLEnv), "args"
	if e.Get("command").IsArray() {
		argsKey = "command"
	}
	if proxy.URL != "" {
		address = e.String(proxy.URL)
		if at := slices.Index(e.Get(argsKey).Strings(), proxy.URL); at >= 0 {
			address = e.Get(argsKey).At(at)
		}
	}
	headers := map[string]string{}
	for header, variable := range proxy.Headers() {
		headers[variable] = header
	}
	for _, variable := range lists.AppendNew(slices.Sorted(maps.Keys(headers)), proxy.URLEnv) {
		if variable != "" && env.Get(variable) == nil {
			return fmt.Errorf("%w, because its env does not define %s", ErrNoURLForm, variable)
		}
	}
	if len(e.Format.URLKeys) == 0 {
		return fmt.Errorf("%w in this client", ErrNoURLForm)
	}
	if err := e.dropForwarded(proxy.BearerEnv); err != nil {
		return err
	}
	urlKey, kind := e.remoteForm(proxy.Transport)
	e.Replace("command", address)
	e.Rename("command", urlKey)
	e.Delete("args")
	e.setType(kind, urlKey)
	e.restoreHeaders(headers, proxy.URLEnv)
	return nil
}

// setType gives the entry a type, or with "" takes it away. A new one goes before the URL.
func (e Entry) setType(kind, urlKey string) {
	switch key := e.Format.TypeKey; {
	case kind == "":
		e.Delete(key)
	case e.Get(key) == nil:
		e.Add(e.Index(urlKey), key, jsondoc.String(kind))
	default:
		e.Replace(key, e.String(kind))
	}
}

// remoteForm returns the key for the URL and the type, or "" for none, that give a transport.
func (e Entry) remoteForm(transport launch.Transport) (urlKey, kind string) {
	format, original := e.Format, e.Original()
	urlKey, kind = urlKeyIn(original, format), original.Get(e.Format.TypeKey).Text()
	typed := e.Get(e.Format.TypeKey) != nil
	if urlKey != "" && typed == (kind != "") && (!typed || strings.Contains(strings.ToLower(kind), string(transport))) {
		return urlKey, kind
	}
	httpKey := format.HTTPKey
	if httpKey != "" && transport == launch.HTTP && !typed {
		return httpKey, ""
	}
	urlKey = format.URLKeys[slices.IndexFunc(format.URLKeys, func(key string) bool { return key != httpKey })]
	if format.TypeKey == "" {
		return urlKey, ""
	}
	return urlKey, format.RemoteType(transport, typed)
}

// urlKeyIn returns the key that holds an entry's URL, or "".
func urlKeyIn(entry *splice.Node, format *clients.Format) string {
	for _, key := range format.URLKeys {
		if entry.Get(key).Text() != "" {
			return key
		}
	}
	return ""
}

// restoreHeaders turns env back into headers. Variables that the user added stay, and are never sent.
func (e Entry) restoreHeaders(headers map[string]string, urlVariable string) {
	env, headersKey := e.Get(e.Format.EnvKey()), e.Format.HeadersKey
	if env == nil {
		return
	}
	if env.Len() == 1 && env.Get(urlVariable) != nil {
		e.Rename(e.Format.EnvKey(), headersKey)
		e.clear(headersKey)
		return
	}
	env.Delete(urlVariable)
	if env.Len() == len(headers) {
		for variable, header := range headers {
			env.Rename(variable, header)
		}
		e.Rename(e.Format.EnvKey(), headersKey)
		return
	}
	for _, variable := range env.Keys() {
		if header, ours := headers[variable]; ours {
			table := e.Get(headersKey)
			if table == nil {
				table = e.Add(e.Index(e.Format.EnvKey()), headersKey, "{}")
			}
			table.Add(table.Len(), header, jsondoc.String(env.Get(variable).Text()))
			env.Delete(variable)
		}
	}
}
