package proxy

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

// maxInstructions is how many characters of a server's instructions a search shows, as many as Claude Code would.
const maxInstructions = 4096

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

// A use holds the arguments of use_tool or read_tool.
type use struct {
	meta, name, arguments string
	// strays are the other keys.
	strays []string
}

func readUse(request toolCall) (use, error) {
	u := use{meta: request.name}
	object, _ := asObject(request.arguments)
	for key, value := range wire.Members(object) {
		switch key {
		case "tool_name":
			u.name = wire.Unquote(value)
		case "arguments":
			u.arguments = value
		default:
			u.strays = append(u.strays, key)
		}
	}
	if u.name != "" {
		return u, nil
	}
	// No other key stands in for tool_name, since the client's rules can match that one.
	var got string
	if len(u.strays) > 0 {
		got = ", not " + plain.Shorten(strings.Join(u.strays, ", "), 200)
	}
	return u, fmt.Errorf("%s needs tool_name, a string%s. %s Find names with %s", u.meta, got, u.form(), launch.SearchTools)
}

func (u use) form() string {
	name := "NAME"
	if u.name != "" {
		name = u.name
	}
	return `Call it with {"tool_name":` + wire.Quote(name) + `,"arguments":{...}}.`
}

// argumentsFor returns what to give the tool. It refuses to drop a parameter that was put in the wrong place.
func (u use) argumentsFor(tool *catalog.Tool) (string, error) {
	arguments, err := asObject(u.arguments)
	if err != nil {
		return "", fmt.Errorf("arguments must be an object, but %w. %s", err, u.form())
	}
	misplaced := slices.DeleteFunc(u.strays, func(key string) bool {
		return arguments != "{}" && wire.Get(tool.Schema, "properties", key) == ""
	})
	if len(misplaced) > 0 {
		return "", fmt.Errorf("%s does not take %s: the tool's parameters go inside arguments. %s",
			u.meta, plain.Shorten(strings.Join(misplaced, ", "), 200), u.form())
	}
	return arguments, nil
}

func readQuery(arguments string) (search.Query, bool) {
	object, _ := asObject(arguments)
	limit := wire.Get(object, "max_results")
	count, _ := strconv.ParseFloat(strings.Trim(limit, `"`), 64)
	query := search.Query{Server: wire.Unquote(wire.Get(object, "server")), MaxResults: int(min(max(count, 0), 1e6))}
	text := wire.Get(object, "query")
	query.Text = wire.Unquote(text)
	for word := range wire.Items(text) {
		query.Text += wire.Unquote(word) + " "
	}
	return query, strings.HasPrefix(text, `"`) || query.Text != "" || query.Server != ""
}

func (p *proxy) searchTools(c *call, arguments string) {
	query, ok := readQuery(arguments)
	if !ok {
		p.fail(c, launch.SearchTools+` needs query, a string. Call it with {"query":"KEYWORDS"}, or {"query":"select:NAME"} for a full schema.`)
		return
	}
	s := p.serverNamed(query.Server)
	if s == nil {
		s = p.serverNamed(strings.TrimSpace(query.Text))
	}
	if s != nil && !p.known(c, s) || s == nil && !p.learned(c) || !p.current(c) {
		return
	}
	// The first search builds the index, which must not hold up other calls.
	index := p.shown().index
	p.worked = true
	go func() {
		answer := index().Search(query)
		p.locked(func() {
			if !c.over && (!answer.Unknown || p.listedFor(c, s)) {
				for _, hit := range answer.Hits[:answer.Defined] {
					p.lookedUp[definition{hit.Call, hit.Description, hit.Schema}] = true
				}
				text := strings.TrimRight(answer.Text, "\n") + p.introductions(answer.Hits) + p.absentees()
				p.succeed(c, wire.Object("content", wire.Array([]string{textItem(text)})))
			}
		})
	}()
}

// introductions returns the instructions of a hub's servers that have their first hit, as comment lines.
func (p *proxy) introductions(hits []*search.Tool) string {
	var text strings.Builder
	for _, hit := range hits {
		s := p.serverNamed(hit.Server)
		if s == nil || s.catalog == nil || p.introduced[s.Name] {
			continue
		}
		p.introduced[s.Name] = true
		instructions := plain.Shorten(strings.TrimSpace(s.catalog.Instructions), maxInstructions)
		if instructions == "" {
			continue
		}
		text.WriteString("\n# Instructions of " + plain.Line(s.Name) + ":")
		for line := range strings.Lines(instructions) {
			if line = plain.Line(line); line != "" {
				text.WriteString("\n# " + line)
			}
		}
	}
	return text.String()
}

// absentees returns a comment line for each server whose tools are not known.
func (p *proxy) absentees() string {
	var text strings.Builder
	for _, s := range p.servers {
		switch {
		case s.learning:
			text.WriteString("\n# " + plain.Line(s.Name) + " is still starting; search for its name to wait for it.")
		case s.catalog == nil:
			text.WriteString("\n# " + plain.Line(s.Name) + " is unavailable; search for its name to see why.")
		}
	}
	return text.String()
}
