package documents

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/disk"
	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/policy"
)

// Rules holds the rules in the frontmatter of agents, skills and commands.
type Rules struct {
	syntax *clients.Agents
	// named is keyed by each SERVER that a rule may be naming. general holds hooks and patterns for any server.
	named        map[string][]policy.Finder
	general, all []policy.Finder
	// seen keeps a rule that many files repeat from being tested many times.
	seen map[string]bool
}

func newDocumentRules() *Rules {
	return &Rules{syntax: clients.WithAgents().Agents, named: map[string][]policy.Finder{}, seen: map[string]bool{}}
}

// Of returns the rules for the server with this RuleName, or with "" for any.
func (r *Rules) Of(server string) []policy.Rule {
	if server == "" {
		return policy.Find(r.all, server)
	}
	return policy.Find(slices.Concat(r.named[clients.Spell(server)], r.general), server)
}

// Rules returns the rules in the documents that are loaded.
func (s *Set) Rules() *Rules {
	rules := newDocumentRules()
	for _, document := range s.Agents {
		if document.ReadByAgentClient() && !document.nested {
			rules.read(document.Kind, document.File.Path, document.Front)
		}
	}
	return rules
}

// ScanRules finds the same rules as Set.Rules, but reads only frontmatter, since a starting proxy has no time for more.
func ScanRules(e *clients.Env) *Rules {
	rules, buffer := newDocumentRules(), make([]byte, 4096)
	for _, location := range clients.Locations(e) {
		if location.Kind == clients.Guide || !slices.Contains(location.Clients, clients.WithAgents().ID) {
			continue
		}
		walk(e, location, func(path string) bool {
			head, found := headOf(e, path, buffer)
			if strings.Contains(head, clients.QualifiedStart) || strings.Contains(head, "hooks") {
				rules.read(location.Kind, path, frontmatter.Parse(head))
			}
			return found
		})
	}
	return rules
}

// headOf returns a file's text up to the end of its frontmatter, reading little more than that.
func headOf(e *clients.Env, path string, buffer []byte) (head string, found bool) {
	e.Log.Watch(path)
	opened, _, _ := disk.Open(path)
	if opened == nil {
		return "", false
	}
	length, _ := opened.Read(buffer)
	opened.Close()
	// Copying the text that follows the closing line would cost more than reading it did.
	if fence := bytes.Index(buffer[:length], []byte("\n---")); fence >= 0 {
		length = min(length, fence+len("\n---\r\n")+1)
	}
	if head, closed := frontmatter.Head(string(buffer[:length])); closed {
		return head, true
	}
	file, _ := e.ReadFile(path)
	if file == nil {
		return "", false
	}
	head, _ = frontmatter.Head(string(file.Source))
	return head, true
}

func (r *Rules) read(kind clients.Kind, path string, front *frontmatter.Doc) {
	// Where the fields cannot be told apart, or one may refer to another, any name may be a limit.
	doubtful := front.Flaw != nil
	for _, field := range front.Fields {
		effect := policy.Withhold
		switch {
		case field.Key == "hooks":
			r.readHooks(path, front.Value(field))
			continue
		case field.Key == "tools" && kind == clients.Agent:
			effect = policy.Grant
		case field.Key != "disallowedTools" && field.Key != "disallowed-tools":
			continue
		}
		value := front.Value(field)
		doubtful = doubtful || value.Kind == frontmatter.Raw
		for _, name := range toolNames(value) {
			r.addName(effect, name, path, field.Line)
		}
	}
	if doubtful {
		r.readLoosely(path, front)
	}
}

// readLoosely takes every tool's name for a limit, and hooks that are not a field of their own for any rule.
func (r *Rules) readLoosely(path string, front *frontmatter.Doc) {
	text := front.Source[:front.End]
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return c >= 0x80 || (c != '*' && !inName(byte(c))) }) {
		if !strings.HasSuffix(word, "_") {
			r.addName(policy.Grant, word, path, 1)
		}
	}
	mentioned := func(word string) bool { return strings.Contains(text, word) }
	if _, found := front.Field("hooks"); !found && mentioned("hooks") && slices.ContainsFunc(r.syntax.ToolEvents, mentioned) {
		r.addGeneral(policy.Unreadable("hooks in frontmatter that cannot be read by line").At(path, 1))
	}
}

func (r *Rules) addGeneral(find policy.Finder) {
	r.general, r.all = append(r.general, find), append(r.all, find)
}

func (r *Rules) addName(effect policy.Effect, name, path string, line int) {
	rest, isTool := strings.CutPrefix(name, clients.QualifiedStart)
	if !isTool || r.repeated(string(effect)+name) {
		return
	}
	find := r.syntax.Permission(effect, name).At(path, line)
	if strings.Contains(strings.TrimSuffix(rest, "__*"), "*") {
		r.addGeneral(find)
		return
	}
	r.all = append(r.all, find)
	for server := range splits(clients.Spell(rest)) {
		r.named[server] = append(r.named[server], find)
	}
}

func (r *Rules) readHooks(path string, hooks frontmatter.Value) {
	text := toJSON(hooks)
	finders := r.syntax.Hooks(gjson.Parse(text), nil)
	if hooks.Kind == frontmatter.Raw {
		finders = []policy.Finder{policy.Unreadable("hooks: is not valid YAML")}
	}
	if !r.repeated(text) {
		for _, find := range finders {
			r.addGeneral(find.At(path, hooks.Line))
		}
	}
}

func (r *Rules) repeated(rule string) bool {
	seen := r.seen[rule]
	r.seen[rule] = true
	return seen
}

// toJSON lets hooks in frontmatter be read by the code that reads them in settings.
func toJSON(value frontmatter.Value) string {
	var parts []string
	for _, item := range value.Items {
		if value.Kind == frontmatter.Map {
			parts = append(parts, jsondoc.String(item.Key)+":"+toJSON(item))
		} else {
			parts = append(parts, toJSON(item))
		}
	}
	switch value.Kind {
	case frontmatter.Map:
		return "{" + strings.Join(parts, ",") + "}"
	case frontmatter.List:
		return "[" + strings.Join(parts, ",") + "]"
	case frontmatter.Empty:
		return "null"
	}
	return jsondoc.String(value.Text)
}
