package documents

import (
	"maps"
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
)

// A Use is a document's need for one server.
type Use struct {
	Document *Document
	Line     int
	// Tools are the tools that the document names exactly, by the server's own names. They must stay listed.
	Tools []string
	// Declared is true when mcp: names the server, and Named when anything else in the document uses it.
	// With neither, the text names Tools only to forbid them: it needs their names, and not the server.
	Declared, Named bool
	// Unlisted holds the first line of each mcp__SERVER__TOOL whose TOOL is not among those given.
	Unlisted map[string]int
}

// Needed reports whether the document needs the server.
func (u Use) Needed() bool { return u.Declared || u.Named }

// UsesOf returns the agents, skills, commands and guides that use server, which offers these tools.
// Its cost depends on the tools and on what is found, not on the number of documents.
func (s *Set) UsesOf(server *clients.Server, tools []string) []Use {
	if len(s.Agents)+len(s.Guides) == 0 {
		return nil
	}
	finder := useFinder{index: s.index(), server: server, tools: tools, uses: map[*scanned]*Use{}}
	finder.findDeclared()
	finder.findQualified()
	finder.findBare()
	finder.findNestedRules()
	var uses []Use
	for _, document := range slices.SortedFunc(maps.Keys(finder.uses), func(a, b *scanned) int { return a.order - b.order }) {
		use := finder.uses[document]
		slices.Sort(use.Tools)
		use.Tools = slices.Compact(use.Tools)
		if (use.Needed() || len(use.Tools) > 0) && s.concerns(document.Document, server) {
			uses = append(uses, *use)
		}
	}
	return uses
}

// concerns reports whether the server that d names can be this one. That of another client is, as long as
// d's own have none of the name: clients import one another's servers in ways that no file shows.
func (s *Set) concerns(d *Document, server *clients.Server) bool {
	return d.ReadBy(server.Client.ID) || !slices.ContainsFunc(s.namesakes(server.RuleName), func(other *clients.Server) bool {
		return d.ReadBy(other.Client.ID)
	})
}

// DeclarableNames returns the names by which mcp: can declare s: its key, and that as it stands in mcp__SERVER__TOOL.
func DeclarableNames(s *clients.Server) []string {
	return slices.Compact([]string{s.Name, s.RuleName, clients.Spell(s.RuleName)})
}

type useFinder struct {
	index  *documentIndex
	server *clients.Server
	tools  []string
	uses   map[*scanned]*Use
}

func (f *useFinder) use(m mention) *Use {
	use := f.uses[m.in]
	if use == nil {
		use = &Use{Document: m.in.Document, Line: m.line}
		f.uses[m.in] = use
	}
	return use
}

func (f *useFinder) add(m mention, tools ...string) {
	withheld := m.in.WithheldOf(f.server)
	if withheld.All || (len(tools) == 1 && withheld.Has(tools[0])) || withheld.Has(m.tool) {
		return
	}
	use := f.use(m)
	use.Tools = append(use.Tools, tools...)
	use.Named = use.Named || !forbids(m.before)
}

func (f *useFinder) findDeclared() {
	for _, name := range DeclarableNames(f.server) {
		for _, m := range f.index.declared[name] {
			f.use(m).Declared = true
		}
	}
	for _, m := range f.index.listed[f.server.RuleName] {
		f.use(m).Named = true
	}
}

// findQualified finds mcp__SERVER, mcp__SERVER__TOOL and patterns of that form.
func (f *useFinder) findQualified() {
	mentions := f.index.qualified[f.server.Client.SpellName(f.server.RuleName)]
	if plain := clients.Spell(f.server.RuleName); plain != f.server.Client.SpellName(f.server.RuleName) {
		mentions = slices.Concat(mentions, f.index.qualified[plain])
	}
	if len(mentions) == 0 {
		return
	}
	own := map[string][]string{}
	for _, tool := range f.tools {
		own[f.server.Client.SpellName(tool)] = append(own[f.server.Client.SpellName(tool)], tool)
	}
	for _, m := range mentions {
		tool := f.server.Client.SpellName(strings.TrimSuffix(m.tool, "*"))
		switch {
		case tool == "":
			f.add(m)
		case own[tool] != nil && !strings.HasSuffix(m.tool, "*"):
			f.add(m, own[tool]...)
		case strings.Contains(tool, "__") || strings.HasPrefix(tool, "_"):
			// The name is that of another server, which starts as this one's does.
		case strings.HasSuffix(m.tool, "*"):
			f.add(m, slices.DeleteFunc(slices.Clone(f.tools), func(name string) bool {
				return !launch.Match([]string{tool + "*"}, f.server.Client.SpellName(name))
			})...)
		default:
			f.add(m)
			f.uses[m.in].noteUnlisted(m)
		}
	}
}

// noteUnlisted does nothing for a nil use, which is that of a document from which the server is withheld.
func (u *Use) noteUnlisted(m mention) {
	if u == nil || u.Unlisted[m.tool] != 0 || forbids(m.before) {
		return
	}
	if u.Unlisted == nil {
		u.Unlisted = map[string]int{}
	}
	u.Unlisted[m.tool] = m.line
}

// findBare finds tools by their own names, and by the mcp_SERVER_TOOL that some clients use.
func (f *useFinder) findBare() {
	type hit struct {
		mention
		tool string
	}
	var hits []hit
	prefix := "mcp_" + clients.Spell(f.server.RuleName) + "_"
	for _, tool := range f.tools {
		for _, word := range f.index.bare[prefix+tool] {
			f.add(f.index.mentionAt(word), tool)
		}
	}
	words := nameWords(f.server.Name)
	for _, tool := range f.tools {
		for _, word := range f.index.bare[tool] {
			m := f.index.mentionAt(word)
			// A plain word in backticks is as likely to be a command or a function, unless the text is about MCP.
			if f.uses[m.in] != nil || (m.in.hasWords(words...) && (isIdentifier(tool) || m.in.hasWords("mcp"))) {
				hits = append(hits, hit{m, tool})
			}
		}
	}
	for _, hit := range hits {
		f.add(hit.mention, hit.tool)
	}
}

// findNestedRules finds the tools that the hooks and denials of a subfolder's skill name.
// They need pins, because a proxy does not search the project for skills.
func (f *useFinder) findNestedRules() {
	for in, rules := range f.index.nestedRules {
		for _, rule := range rules.Of(f.server.RuleName) {
			for _, tool := range f.tools {
				if !rule.Whole && rule.Matches(tool) {
					use := f.use(mention{in: in, line: rule.Line})
					use.Tools = append(use.Tools, tool)
				}
			}
		}
	}
}

// nameWords returns the words by which a text would name a server: "github" for github-mcp-server.
func nameWords(server string) []string {
	words := strings.FieldsFunc(strings.ToLower(server), func(r rune) bool { return r < 0x80 && !inWord(byte(r)) })
	telling := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "mcp" || word == "server" })
	if len(telling) == 0 {
		return words
	}
	return telling
}

// forbids reports whether the start of a line makes a denial of the name that follows it, as "Never call a_b or" does.
func forbids(before string) bool {
	words := strings.Fields(strings.ToLower(before[max(len(before)-300, 0):]))
	last := func(choices ...string) bool {
		return len(words) > 0 && slices.Contains(choices, strings.Trim(words[len(words)-1], "*_`"))
	}
	listed := func() bool {
		return len(words) > 0 && strings.Contains(words[len(words)-1], "_") && !strings.ContainsAny(words[len(words)-1], ".;:")
	}
	for last("", "or", "and", "nor", "the", "any", "tool", "tools") || listed() {
		words = words[:len(words)-1]
	}
	if last("use", "using", "call", "calling", "invoke", "invoking", "run", "running") {
		words = words[:len(words)-1]
	}
	return last("never", "not", "don't", "don’t", "mustn't", "avoid")
}
