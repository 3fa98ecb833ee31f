package invoke

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/search"
	"mcpbudget/internal/wire"
)

// A Kind is the way in which a request names what it wants.
type Kind uint8

// A request calls a tool by its own name, calls one through use_tool or read_tool, searches, or reads a result.
const (
	Direct Kind = iota
	Through
	Search
	ReadResult
)

// A Request holds the params of tools/call.
type Request struct {
	Kind Kind
	// Name is the tool that is wanted, and Query what is searched for.
	Name  string
	Query search.Query
	// Reading holds the arguments of read_result, as a JSON object.
	Reading string

	params, arguments string
	// unambiguous is true when the name is written once and without escapes, so that no parser can read another.
	unambiguous bool
	// metaTool is use_tool or read_tool, and strays holds the keys of its arguments that it does not have.
	metaTool string
	strays   []string
}

// readParams reads params as JSON.parse does. Other parsers take the first of two keys, or ignore their case.
func readParams(params string) Request {
	r := Request{params: params}
	names := 0
	for key, value := range wire.Members(params) {
		switch key {
		case "name":
			r.Name, r.unambiguous = wire.Unquote(value), !strings.Contains(value, `\`)
		case "arguments":
			r.arguments = value
		}
		if isNameKey(key) {
			names++
		}
	}
	r.unambiguous = r.unambiguous && names == 1
	return r
}

// isNameKey reports whether some parser would take key for "name". Those in C end a key at NUL.
func isNameKey(key string) bool {
	key, _, _ = strings.Cut(key, "\x00")
	return strings.EqualFold(key, "name")
}

// Renamed returns params that name one tool or prompt and nothing else.
func Renamed(params, name string) string {
	return wire.Edit(params, isNameKey, "name", wire.Quote(name))
}

// asObject returns arguments as a JSON object. Models also send none, or the object written out in a string.
func asObject(arguments string) (string, error) {
	if strings.HasPrefix(arguments, `"`) {
		arguments = strings.TrimSpace(wire.Unquote(arguments))
		if err := wire.Check(arguments); err != nil && arguments != "" {
			return "", fmt.Errorf("it is a string that is %w", err)
		}
		// In valid JSON a line break can only be white space.
		arguments = strings.NewReplacer("\n", " ", "\r", " ").Replace(arguments)
	}
	if arguments == "" || arguments == "null" {
		return "{}", nil
	}
	if !wire.IsObject(arguments) {
		return "", errors.New("it is " + plain.Shorten(arguments, 40))
	}
	return arguments, nil
}

// readThrough makes the request that of the tool which use_tool or read_tool names.
func (r *Request) readThrough() error {
	object, _ := asObject(r.arguments)
	r.Kind, r.metaTool, r.Name, r.arguments = Through, r.Name, "", ""
	for key, value := range wire.Members(object) {
		switch key {
		case "tool_name":
			r.Name = wire.Unquote(value)
		case "arguments":
			r.arguments = value
		default:
			r.strays = append(r.strays, key)
		}
	}
	if r.Name != "" {
		return nil
	}
	// No other key stands in for tool_name, since the client's rules can match that one.
	var got string
	if len(r.strays) > 0 {
		got = ", not " + plain.Shorten(strings.Join(r.strays, ", "), 200)
	}
	return fmt.Errorf("%s needs tool_name, a string%s. %s Find names with %s", r.metaTool, got, usage("NAME"), launch.SearchTools)
}

func usage(name string) string {
	return `Call it with {"tool_name":` + wire.Quote(name) + `,"arguments":{...}}.`
}

// argumentsFor returns what to give the tool. It refuses to drop a parameter that was put in the wrong place.
func (r *Request) argumentsFor(tool *catalog.Tool) (string, error) {
	arguments, err := asObject(r.arguments)
	if err != nil {
		return "", fmt.Errorf("arguments must be an object, but %w. %s", err, usage(r.Name))
	}
	misplaced := slices.DeleteFunc(slices.Clone(r.strays), func(key string) bool {
		return arguments != "{}" && wire.Get(tool.Schema, "properties", key) == ""
	})
	if len(misplaced) > 0 {
		return "", fmt.Errorf("%s does not take %s: the tool's parameters go inside arguments. %s",
			r.metaTool, plain.Shorten(strings.Join(misplaced, ", "), 200), usage(r.Name))
	}
	return arguments, nil
}

func (r *Request) readQuery() error {
	object, _ := asObject(r.arguments)
	count, _ := strconv.ParseFloat(strings.Trim(wire.Get(object, "max_results"), `"`), 64)
	text := wire.Get(object, "query")
	r.Kind = Search
	r.Query = search.Query{Text: wire.Unquote(text), Server: wire.Unquote(wire.Get(object, "server")), MaxResults: int(min(max(count, 0), 1e6))}
	for word := range wire.Items(text) {
		r.Query.Text += wire.Unquote(word) + " "
	}
	if !strings.HasPrefix(text, `"`) && r.Query.Text == "" && r.Query.Server == "" {
		//nolint:staticcheck // The model reads these sentences.
		return errors.New(launch.SearchTools + ` needs query, a string. Call it with {"query":"KEYWORDS"}, or {"query":"select:NAME"} for a full schema.`)
	}
	return nil
}
