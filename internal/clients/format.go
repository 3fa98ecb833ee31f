package clients

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
)

// A Format is a way to write servers in a file, with the rules by which they are launched.
type Format struct {
	// Client is the id that makes `proxy --config FILE --client ID` read a file in this format.
	Client string
	// Key holds the map of servers.
	Key string
	// URLKeys can hold a remote server's URL; the first that is present counts. A stdio-only format has none.
	URLKeys []string
	// HeadersKey holds a remote server's headers. TypeKey names the transport, and is "" in a format without one.
	HeadersKey, TypeKey string
	// SignInKeys are a remote entry's other ways to sign in, beside its headers.
	SignInKeys []string
	// HTTPKey is the one of URLKeys that means Streamable HTTP by itself, or "".
	HTTPKey string
	// SplitsCommand is true when "command" may hold the arguments too.
	SplitsCommand bool
	// ListsCommand is true when "command" is one list of the program and its arguments. The variables are then under ListEnvKey.
	ListsCommand bool
	// Types are the values of TypeKey, if they are not the usual ones.
	Types *Types
	// IncludeKey and ExcludeKey hold lists of exact tool names. They are "" in a format without filters.
	IncludeKey, ExcludeKey string
	// IncludeAll is the item of the include list that stands for every tool, or "".
	IncludeAll string
	// BorrowersIncludeKeys are the include lists of the other clients that read a project's file in this format, and
	// BorrowersReadCwd is true when those honour a "cwd" that this client ignores. A teammate may use any of them.
	BorrowersIncludeKeys []string
	BorrowersReadCwd     bool
	// NetworkVariables are those that the client uses to reach a remote server, and gives a command only through ForwardKey.
	NetworkVariables []string
	// Reference is how a value refers to a variable, with %s for its name. It is "" where nothing is expanded.
	Reference string

	// reads lists which of cwd, envFile, alwaysLoad and disabled have an effect; ignores, the keys that only seem to.
	reads, ignores []string
	// launchKeys are the keys outside Entry that affect the launch or the tools.
	launchKeys []string
	// staysWith are the keys that the client acts on for the entry as a whole, and that would mean nothing in a lazy file.
	staysWith []string
	// harmlessKeys are the other keys that a url entry may have, since they mean the same beside a command.
	harmlessKeys []string
	// nests is true when an entry may have its command or its URL in a table under NestKey.
	nests bool
	// maps, which may be nil, returns the maps of servers in a file that can have several.
	maps func(file Source) []Source
	// recognizes, which may be nil, tells by its content alone that a file has this format.
	recognizes func(file *disk.File) bool
	// toml is true when the files are TOML.
	toml bool
	// strictKeys is true when the client complains about a key that it does not know.
	strictKeys bool
	// signs are texts that tell a file in this format from others with the same Key.
	signs []string
	// rejects lists what the client cannot parse in a JSON file.
	rejects syntax
	// lenient is true when a field may be null, and env may hold numbers, booleans and null.
	lenient bool
	// expand replaces the variables in a value. It is nil where there are none.
	expand func(l *launcher, text string) string
	// prepare, which may be nil, sets the launch's inherited environment and its default folder, before anything is expanded.
	prepare func(l *launcher)
	// finish, which may be nil, applies what else is particular to the format.
	finish func(l *launcher)
	// withholds, which may be nil, reports whether the client refuses to put a variable in a header.
	withholds func(variable string) bool
}

// The keys of the two forms of entry that differ from "command", "args" and "env" side by side.
const (
	ListEnvKey = "environment"
	NestKey    = "transport"
)

// Types says how a format spells the type of an entry that has a command, and of one that has a URL.
type Types struct {
	Local  string
	Remote map[launch.Transport]string
	// Untyped is the transport of a url entry that has no type.
	Untyped launch.Transport
}

// LocalType returns the type of an entry that has a command.
func (f *Format) LocalType() string {
	if f.Types == nil {
		return "stdio"
	}
	return f.Types.Local
}

// RemoteType returns the type of a url entry with this transport, or "" if it has none.
// typed is false when the entry should have no type unless it needs one.
func (f *Format) RemoteType(transport launch.Transport, typed bool) string {
	switch {
	case f.Types == nil:
		return string(transport)
	case !typed && transport != "" && transport == f.Types.Untyped:
		return ""
	}
	return f.Types.Remote[transport]
}

// EnvKey returns the key that holds a command's variables.
func (f *Format) EnvKey() string {
	if f.ListsCommand {
		return ListEnvKey
	}
	return "env"
}

// launchFields returns the part of a definition that has its command or its URL.
func (f *Format) launchFields(fields gjson.Result) gjson.Result {
	if f.nests && jsondoc.Get(fields, NestKey).IsObject() {
		return jsondoc.Get(fields, NestKey)
	}
	return fields
}

// Withholds returns a variable that text refers to and that the client would keep out of a URL or a header, or "".
// Such a value cannot be carried in env, where the client would fill it in.
func (f *Format) Withholds(text string) string {
	withheld := ""
	if f.withholds != nil {
		replaceBraced(text, func(reference string) (string, bool) {
			if name, _, _ := strings.Cut(reference, ":-"); f.withholds(name) {
				withheld = name
			}
			return "", false
		})
	}
	return withheld
}

// A syntax is a set of departures from strict JSON.
type syntax int

const (
	comments syntax = 1 << iota
	trailingCommas
	byteOrderMark
)

// An entryReader reads the fields of one definition, and remembers the first that has the wrong type.
type entryReader struct {
	fields []jsondoc.Member
	// lenient takes null for absent.
	lenient bool
	fault   string
}

func (r *entryReader) get(key string) (value gjson.Result, present bool) {
	at := slices.IndexFunc(r.fields, func(field jsondoc.Member) bool { return field.Key.Str == key })
	if key == "" || at < 0 || (r.lenient && r.fields[at].Value.Type == gjson.Null) {
		return gjson.Result{}, false
	}
	return r.fields[at].Value, true
}

func (r *entryReader) text(key string) string {
	value, present := r.get(key)
	if present && value.Type != gjson.String {
		keepFirst(&r.fault, fmt.Sprintf("%q must be a string", key))
	}
	return value.Str
}

func (r *entryReader) list(key string) []string {
	value, present := r.get(key)
	texts := jsondoc.Strings(value)
	if present && (texts == nil || len(texts) != len(jsondoc.Items(value))) {
		keepFirst(&r.fault, fmt.Sprintf("%q must be a list of strings", key))
	}
	return texts
}

func (r *entryReader) table(key string, scalars bool) map[string]string {
	value, present := r.get(key)
	if !present {
		return nil
	}
	if !value.IsObject() {
		keepFirst(&r.fault, fmt.Sprintf("%q must be an object", key))
	}
	table := map[string]string{}
	for _, member := range jsondoc.Members(value) {
		if member.Value.Type != gjson.String && (!scalars || member.Value.Type == gjson.JSON) {
			keepFirst(&r.fault, fmt.Sprintf("%q in %q must be a string", member.Key.Str, key))
		} else if member.Value.Type != gjson.Null {
			table[member.Key.Str] = member.Value.String()
		}
	}
	return table
}

func (r *entryReader) flag(key string) *bool {
	if value, _ := r.get(key); value.IsBool() {
		return new(value.Bool())
	}
	return nil
}

func (r *entryReader) commandLine(inOneList bool) (command string, args []string) {
	if !inOneList {
		return r.text("command"), r.list("args")
	}
	if words := r.list("command"); len(words) > 0 {
		return words[0], words[1:]
	}
	return "", nil
}

// entry reads a definition. The fault says why the client would not take it.
func (f *Format) entry(fields gjson.Result) (entry Entry, fault string) {
	if !fields.IsObject() {
		return Entry{}, "the entry must be an object"
	}
	r := entryReader{fields: jsondoc.Members(f.launchFields(fields)), lenient: f.lenient}
	ifRead := func(key string) string {
		if slices.Contains(f.reads, key) {
			return key
		}
		return ""
	}
	command, args := r.commandLine(f.ListsCommand)
	entry = Entry{
		Command: command, Args: args, Env: r.table(f.EnvKey(), f.lenient),
		EnvFile: r.text(ifRead("envFile")), Cwd: r.text(ifRead("cwd")),
		Type: r.text(f.TypeKey), Headers: r.table(f.HeadersKey, false),
		Include: r.list(f.IncludeKey), Exclude: r.list(f.ExcludeKey),
		Lazy: r.flag("lazy"), AlwaysLoad: r.flag(ifRead("alwaysLoad")),
	}
	if lazy := jsondoc.Get(fields, "lazy"); f.nests && lazy.IsBool() {
		entry.Lazy = new(lazy.Bool())
	}
	if f.IncludeAll != "" && slices.Contains(entry.Include, f.IncludeAll) {
		entry.Include = nil
	}
	for _, key := range f.URLKeys {
		keepFirst(&entry.URL, r.text(key))
	}
	if entry.Command != "" && transportOf(entry.Type) == "" {
		entry.URL = ""
	} else if entry.URL != "" {
		entry.Command = ""
	}
	if _, hasURL := r.get("url"); entry.Command == "" && hasURL && len(f.URLKeys) == 0 {
		keepFirst(&r.fault, `this client takes no "url" here, only a "command"`)
	}
	if entry.Command == "" && entry.URL == "" {
		keepFirst(&r.fault, "the entry has neither a command nor a URL")
	}
	return entry, r.fault
}

// transportOf returns the transport that an entry's type names, or "" for stdio and for one that is unknown.
func transportOf(entryType string) launch.Transport {
	switch strings.ToLower(entryType) {
	case "http", "streamable-http", "streamable_http", "streamablehttp":
		return launch.HTTP
	case "sse":
		return launch.SSE
	}
	return ""
}

// literals returns the globs that match exactly these names. It is nil only when names is.
func literals(names []string) []string {
	globs := slices.Clone(names)
	for i, name := range names {
		globs[i] = launch.Literal(name)
	}
	return globs
}

// scopesOf reads OAuth scopes from a list, or from a string with spaces between them.
func scopesOf(value gjson.Result) []string {
	return slices.Concat(jsondoc.Strings(value), strings.Fields(value.Str))
}
