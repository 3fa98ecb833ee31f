package documents

import (
	"iter"
	"slices"
	"strings"
	"sync"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/plain"
)

// maxToolName is the length of the longest name that is looked for.
const maxToolName = 128

// A documentIndex holds every name in every document, so that each is read once however many servers there are.
type documentIndex struct {
	// declared is keyed by the names in mcp:, and listed by those in mcpServers:.
	declared, listed map[string][]mention
	// qualified is keyed by the SERVER of mcp__SERVER__TOOL.
	qualified map[string][]mention
	// bare is keyed by identifiers and words in backticks. Few of them are tools, so it keeps as little as it can.
	bare map[string][]wordAt
	// lines holds the lines that bare refers to.
	lines []scannedLine
	// agents holds by name the agents that can have servers of their own.
	agents map[string]*Document
	// nestedRules holds the rules of the skills that a client picks up as it works in subfolders.
	nestedRules map[*scanned]*Rules
	// vocabulary holds the words that servers are named by.
	vocabulary map[string]bool
	// lengths has a bit, under each first letter, for each length that those words have. It spares most lookups.
	lengths [256]uint64
}

// A mention is one place where a document has a name.
type mention struct {
	in   *scanned
	line int
	// before is the part of the line that precedes the name.
	before string
	// tool is what follows mcp__SERVER__.
	tool string
}

// A wordAt is a column of one of the index's lines.
type wordAt struct{ line, column int32 }

type scannedLine struct {
	in     *scanned
	number int
	text   string
}

func (x *documentIndex) mentionAt(s wordAt) mention {
	line := x.lines[s.line]
	return mention{in: line.in, line: line.number, before: line.text[:s.column]}
}

// A scanned is a document in the index.
type scanned struct {
	*Document
	order int
	// words returns the words of the vocabulary that the document has.
	words func() map[string]bool
}

func (s *Set) index() *documentIndex {
	s.indexOnce.Do(func() {
		index := &documentIndex{
			declared: map[string][]mention{}, listed: map[string][]mention{},
			qualified: map[string][]mention{}, bare: map[string][]wordAt{},
			agents: map[string]*Document{}, vocabulary: map[string]bool{"mcp": true},
			nestedRules: map[*scanned]*Rules{},
		}
		for _, server := range s.servers {
			for _, word := range nameWords(server.Name) {
				index.vocabulary[word] = true
			}
		}
		for word := range index.vocabulary {
			index.lengths[word[0]|0x20] |= 1 << (len(word) % 64)
		}
		for order, document := range slices.Concat(s.Agents, s.Guides) {
			index.add(order, document)
		}
		s.documentIndex = index
	})
	return s.documentIndex
}

func (x *documentIndex) add(order int, d *Document) {
	body := withoutTable(d.Front.Source[d.Front.Body:])
	in := &scanned{Document: d, order: order}
	in.words = sync.OnceValue(func() map[string]bool { return x.wordsIn(d.Front.Text("description"), body) })
	if d.Kind == clients.Agent && d.ReadByAgentClient() && x.agents[d.Name] == nil {
		x.agents[d.Name] = d
	}
	if d.Kind == clients.Skill && d.ReadByAgentClient() && d.nested {
		x.nestedRules[in] = newDocumentRules()
		x.nestedRules[in].read(d.Kind, d.File.Path, d.Front)
	}
	for _, declared := range d.Declared {
		x.declared[declared.Name] = append(x.declared[declared.Name], mention{in: in, line: declared.Line})
	}
	for _, item := range d.listed {
		if item.Kind == frontmatter.Scalar {
			x.listed[item.Text] = append(x.listed[item.Text], mention{in: in, line: item.Line})
		}
	}
	if d.Front.Body > d.Front.Start {
		x.scanFrontmatter(in)
	}
	for _, name := range d.granted {
		// This is the form SERVER/TOOL.
		if at := strings.LastIndexByte(name, '/'); at > 0 {
			server := clients.Spell(name[:at])
			x.qualified[server] = append(x.qualified[server], mention{in: in, line: d.Front.Get("tools").Line, tool: name[at+1:]})
		}
	}
	number := d.Front.Line(d.Front.Body)
	for line := range strings.Lines(body) {
		x.scanLine(in, number, line)
		number++
	}
}

// withoutTable blanks the usage table, which names every lazy server without using any.
func withoutTable(text string) string {
	start, end, found := FindTable(text)
	if !found {
		return text
	}
	return text[:start] + strings.Repeat("\n", strings.Count(text[start:end], "\n")) + text[end:]
}

// FindTable returns where the usage table is in text, from its first mark to the end of its last.
func FindTable(text string) (start, end int, found bool) {
	end = strings.Index(text, "\n"+TableEnd) + 1
	start = strings.LastIndex(text[:end], TableBegin)
	return start, end + len(TableEnd), start >= 0
}

// scanFrontmatter reads every field but the denials, the hooks and the lists of servers, at any depth:
// people also list tools under keys of their own making.
func (x *documentIndex) scanFrontmatter(in *scanned) {
	front := in.Front
	number, skipBelow := front.Line(front.Start)-1, -1
	for line := range strings.Lines(front.Source[front.Start:front.End]) {
		number++
		line, _, _ = strings.Cut(line, " #")
		text := strings.TrimLeft(line, " \t")
		indent := len(line) - len(text)
		if strings.TrimSpace(text) == "" || text[0] == '#' || (indent > skipBelow && skipBelow >= 0) || (indent == skipBelow && text[0] == '-') {
			continue
		}
		skipBelow = -1
		switch key, _, _ := strings.Cut(text, ":"); strings.Trim(key, `"' `) {
		case "disallowedTools", "disallowed-tools", "deny", "denied", "hooks", "name", DeclarationKey, ItemsKey:
			skipBelow = indent
		default:
			x.scanLine(in, number, line)
		}
	}
}

func (x *documentIndex) scanLine(in *scanned, number int, line string) {
	// Markdown formatters escape underscores.
	line = strings.ReplaceAll(line, `\_`, "_")
	kept := len(x.lines)
	addBare := func(word string, column int) {
		x.lines = append(x.lines[:kept], scannedLine{in, number, line})
		x.bare[word] = append(x.bare[word], wordAt{int32(kept), int32(column)})
	}
	for start, end := nextName(line, 0); start < end; start, end = nextName(line, end) {
		quoted := start > 0 && line[start-1] == '`'
		word := strings.TrimRight(line[start:end], "-")
		if word != "" && word[0] == '_' && !quoted {
			word = strings.Trim(word, "_")
		}
		if name, ok := strings.CutPrefix(word, clients.QualifiedStart); ok {
			m := mention{in: in, line: number, before: line[:start]}
			if strings.HasPrefix(line[end:], "*") && (strings.HasSuffix(name, "_") || !strings.HasSuffix(m.before, "*")) {
				name += "*"
			}
			x.addQualified(m, name)
			continue
		}
		if quoted || isIdentifier(word) {
			addBare(word, start)
		}
		// A tool's own name may have characters that no client's spelling has, such as a dot.
		if rest := line[start:min(start+maxToolName, len(line))]; quoted {
			if span, _, closed := strings.Cut(rest, "`"); closed && span != word && !strings.Contains(span, " ") {
				addBare(span, start)
			}
		}
	}
}

// nextName returns the next word of line that is in backticks or has a joint, or an empty range.
// It looks for those rare bytes, and not for words, because nearly all of the text is prose.
func nextName(line string, from int) (start, end int) {
	for at := from + 1; at < len(line); at++ {
		if (line[at-1] == '`' && inName(line[at])) || (isJoint(line, at) && inName(line[at-1])) {
			for start = at; start > from && inName(line[start-1]); {
				start--
			}
			for end = at; end < len(line) && inName(line[end]); {
				end++
			}
			break
		}
	}
	return start, end
}

func (x *documentIndex) addQualified(m mention, name string) {
	for server, tool := range splits(name) {
		m.tool = tool
		x.qualified[server] = append(x.qualified[server], m)
	}
}

// splits yields every way to read name as SERVER or SERVER__TOOL, since both parts may hold "__".
func splits(name string) iter.Seq2[string, string] {
	return func(yield func(server, tool string) bool) {
		for at := 1; at < min(len(name), maxToolName); at++ {
			if tool, ok := strings.CutPrefix(name[at:], "__"); ok && !yield(name[:at], tool) {
				return
			}
		}
		yield(name, "")
	}
}

func (x *documentIndex) wordsIn(texts ...string) map[string]bool {
	found := map[string]bool{}
	for _, text := range texts {
		for start, end := 0, 0; start < len(text); start = end + 1 {
			for end = start; end < len(text) && (inWord(text[end]) || text[end] >= 0x80); {
				end++
			}
			if end == start || x.lengths[text[start]|0x20]&(1<<((end-start)%64)) == 0 {
				continue
			}
			if word := strings.ToLower(text[start:end]); x.vocabulary[word] {
				found[word] = true
			}
		}
	}
	return found
}

func (s *scanned) hasWords(words ...string) bool {
	return len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !s.words()[word] })
}

func inWord(c byte) bool { return plain.IsAlphanumeric(rune(c)) || c == '_' }

func inName(c byte) bool { return inWord(c) || c == '-' }

// isIdentifier reports whether word cannot be taken for prose: it is snake_case, kebab-case or camelCase.
func isIdentifier(word string) bool {
	for at := 1; at < len(word); at++ {
		if isJoint(word, at) {
			return true
		}
	}
	return false
}

// isJoint reports whether the byte at a place after the first joins two parts of an identifier.
func isJoint(text string, at int) bool {
	c := text[at]
	return c == '_' || c == '-' || (c-'A' < 26 && text[at-1] >= 'a')
}
