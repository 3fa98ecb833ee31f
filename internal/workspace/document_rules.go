package workspace

import (
	"bytes"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/jsondoc"
)

// documentRules holds the rules in the frontmatter of Claude Code's agents, skills and commands.
type documentRules struct {
	// named is keyed by each SERVER that a rule may be naming. general holds hooks and patterns for any server.
	named        map[string][]ruleFinder
	general, all []ruleFinder
	// seen keeps a rule that many files repeat from being tested many times.
	seen map[string]bool
}

// agentRules returns the rules in Claude Code's agents, skills and commands for the server with this RuleName,
// or with "" for any. The caller holds w.mu, or is ForProxy.
func (w *Workspace) agentRules(server string) []Rule {
	if w.documentRules == nil {
		w.documentRules = w.readDocumentRules()
	}
	return w.documentRules.of(server)
}

func newDocumentRules() *documentRules {
	return &documentRules{named: map[string][]ruleFinder{}, seen: map[string]bool{}}
}

func (r *documentRules) of(server string) []Rule {
	if server == "" {
		return rulesIn(r.all, server)
	}
	return rulesIn(slices.Concat(r.named[ClaudeName(server)], r.general), server)
}

func (w *Workspace) readDocumentRules() *documentRules {
	rules := newDocumentRules()
	if w.focus == nil {
		for _, document := range w.Agents {
			if document.ReadBy(ClaudeCodeID) && !document.nested {
				rules.read(document.Kind, document.File.Path, document.Front)
			}
		}
		return rules
	}
	buffer := make([]byte, 4096)
	for _, site := range w.sites() {
		if site.kind == Guide || !strings.Contains(site.clients, ClaudeCodeID) {
			continue
		}
		w.walk(site, func(path string) bool {
			head, found := w.headOf(path, buffer)
			if strings.Contains(head, toolPrefix) || strings.Contains(head, "hooks") {
				rules.read(site.kind, path, frontmatter.Parse(head))
			}
			return found
		})
	}
	return rules
}

// headOf returns a file's text up to the end of its frontmatter, reading little more than that.
func (w *Workspace) headOf(path string, buffer []byte) (head string, found bool) {
	w.disk.watch(path)
	opened, _, _ := open(path)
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
	file, _ := w.ReadFile(path)
	if file == nil {
		return "", false
	}
	head, _ = frontmatter.Head(string(file.Source))
	return head, true
}

func (r *documentRules) read(kind Kind, path string, front *frontmatter.Doc) {
	// Where the fields cannot be told apart, or one may refer to another, any name may be a limit.
	doubtful := front.Flaw != nil
	for _, field := range front.Fields {
		effect := Withhold
		switch {
		case field.Key == "hooks":
			r.readHooks(path, front.Value(field))
			continue
		case field.Key == "tools" && kind == Agent:
			effect = Grant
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
func (r *documentRules) readLoosely(path string, front *frontmatter.Doc) {
	text := front.Source[:front.End]
	for word := range strings.FieldsFuncSeq(text, func(c rune) bool { return c >= 0x80 || c != '*' && !inName(byte(c)) }) {
		if !strings.HasSuffix(word, "_") {
			r.addName(Grant, word, path, 1)
		}
	}
	if _, found := front.Field("hooks"); !found && strings.Contains(text, "hooks") && containsAny(text, claudeToolEvents()...) {
		r.addGeneral(unknownRule("hooks in frontmatter that cannot be read by line").at(path, 1))
	}
}

func (r *documentRules) addGeneral(find ruleFinder) {
	r.general, r.all = append(r.general, find), append(r.all, find)
}

func (r *documentRules) addName(effect Effect, name, path string, line int) {
	rest, isTool := strings.CutPrefix(name, toolPrefix)
	if !isTool || r.repeated(string(effect)+name) {
		return
	}
	find := claudePermission(effect, name).at(path, line)
	if strings.Contains(strings.TrimSuffix(rest, "__*"), "*") {
		r.addGeneral(find)
		return
	}
	r.all = append(r.all, find)
	for server := range splits(ClaudeName(rest)) {
		r.named[server] = append(r.named[server], find)
	}
}

func (r *documentRules) readHooks(path string, hooks frontmatter.Value) {
	text := toJSON(hooks)
	finders := claudeHooks(gjson.Parse(text), nil)
	if hooks.Kind == frontmatter.Raw {
		finders = []ruleFinder{unknownRule("hooks: is not valid YAML")}
	}
	if !r.repeated(text) {
		for _, find := range finders {
			r.addGeneral(find.at(path, hooks.Line))
		}
	}
}

func (r *documentRules) repeated(rule string) bool {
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
