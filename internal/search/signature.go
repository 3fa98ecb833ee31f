package search

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/pretty"

	"mcpbudget/internal/plain"
)

// A detail says how much of a definition a signature keeps. Lengths are in bytes.
type detail struct {
	// about limits the tool's description, note a parameter's, and innerNote those of the members of a parameter.
	about, note, innerNote int
	// depth limits the nesting of objects, and choices the length of an enum.
	depth, choices int
}

// details runs from the fullest signature to the barest.
var details = []detail{
	{about: 1200, note: 400, innerNote: 200, depth: 6, choices: 100},
	{about: 500, note: 200, innerNote: 80, depth: 5, choices: 60},
	{about: 240, note: 90, innerNote: 0, depth: 4, choices: 30},
	{about: 160, note: 45, innerNote: 0, depth: 2, choices: 20},
	{about: 160, note: 0, innerNote: 0, depth: 1, choices: 12},
	{about: 160, note: 0, innerNote: 0, depth: 0, choices: 6},
}

// briefDetails returns the levels for the hits after the first. They still name every parameter with its type.
func briefDetails() []detail { return details[2:5] }

const (
	// signatureBytes bounds one signature, at about 700 tokens.
	signatureBytes = 2800
	literalLength  = 120
)

// Signature returns the compact form of a tool, as Search shows it.
func Signature(tool Tool) string {
	return signature(&tool, "")
}

// signature returns the fullest signature that fits signatureBytes. server is shown unless it is "".
func signature(tool *Tool, server string) string {
	root := readSchema(tool.Schema)
	if text, fits := fitSignature(tool, server, root, details, signatureBytes); fits {
		return text
	}
	// Not even the names fit, so the required ones go first and the rest are cut.
	var required, optional []field
	for _, f := range root.fields {
		if f.required {
			required = append(required, f)
		} else {
			optional = append(optional, f)
		}
	}
	root.fields = slices.Concat(required, optional)
	text, _ := fitSignature(tool, server, root, details[len(details)-1:], signatureBytes)
	end := max(strings.IndexByte(text, '\n'), strings.LastIndexByte(clip(text, signatureBytes), '\n'))
	return text[:end+1] + moreParameters
}

const moreParameters = " … more parameters\n"

// fitSignature tries each level of detail in turn. If none fits, it returns the last.
func fitSignature(tool *Tool, server string, root *shape, levels []detail, limit int) (text string, fits bool) {
	for _, level := range levels {
		w := signatureWriter{detail: level, limit: limit}
		w.WriteString(headline(tool, server, excerpt(cmp.Or(tool.Description, tool.Title), level.about)))
		w.parameters(root)
		text = w.String()
		if len(text) <= limit {
			return text, true
		}
	}
	return text, false
}

// excerpt returns the start of a server's text as one safe line.
// It counts bytes, which track tokens in any script better than characters do, and cuts between words if it can.
func excerpt(text string, limit int) string {
	const longestWord = 16
	line := plain.Line(clip(text, 4*limit))
	if len(line) <= limit && len(text) <= 4*limit {
		return line
	}
	line = clip(line, limit)
	if space := strings.LastIndexByte(line, ' '); space > 0 && space >= limit-longestWord {
		line = line[:space]
	}
	return line + "…"
}

// A signatureWriter writes types much as TypeScript does. It gives up soon after passing limit.
type signatureWriter struct {
	strings.Builder
	detail
	limit int
	// used holds the definitions named so far.
	used []*definition
}

func (w *signatureWriter) put(texts ...string) {
	for _, text := range texts {
		w.WriteString(text)
	}
}

func (w *signatureWriter) parameters(root *shape) {
	start := w.Len()
	for _, f := range root.fields {
		w.put(" ")
		w.field(f, 0)
		if note := f.note(); note != "" && w.note > 0 {
			w.put(" // ", excerpt(note, w.note))
		}
		w.put("\n")
		if w.Len() > w.limit {
			return
		}
	}
	if rest := (shape{anyOf: root.anyOf, allOf: root.allOf, ref: root.ref, required: root.required}); !rest.isAny() {
		w.put(" (arguments): ")
		w.shape(&rest, 0)
		w.put("\n")
	}
	if root.values != nil && (len(root.fields) == 0 || !root.values.isAny()) {
		w.put(" [key]: ")
		w.shape(root.values, 0)
		w.put("\n")
	}
	if root.cut {
		w.put(moreParameters)
	} else if w.Len() == start {
		w.put(" (no parameters)\n")
	}
	for i := 0; i < len(w.used) && w.depth > 0 && w.Len() <= w.limit; i++ {
		w.put(" type ", memberName(w.used[i].name), " = ")
		w.shape(w.used[i].shape, 0)
		w.put("\n")
	}
}

func (w *signatureWriter) field(f field, depth int) {
	w.put(memberName(f.name))
	if !f.required {
		w.put("?")
	}
	w.put(": ")
	w.shape(f.shape, depth)
}

// note returns a shape's description, which schema generators often put one level down.
func (s *shape) note() string {
	note := s.description
	inners := slices.Concat(s.allOf, []*shape{s.items})
	if !describedApart(s.anyOf) {
		inners = slices.Concat(s.anyOf, inners)
	}
	for _, inner := range inners {
		if note == "" && inner != nil {
			note = inner.note()
		}
	}
	if note == "" && s.ref != nil && s.ref.shape != nil {
		return s.ref.shape.description
	}
	return note
}

// describedApart reports whether alternatives have descriptions that differ, so that none speaks for them all.
func describedApart(options []*shape) bool {
	first := ""
	return slices.ContainsFunc(options, func(option *shape) bool {
		first = cmp.Or(first, option.description)
		return option.description != "" && option.description != first
	})
}

func (s *shape) isAny() bool {
	return len(s.types)+len(s.literals)+len(s.fields)+len(s.anyOf)+len(s.allOf)+len(s.tuple)+len(s.required) == 0 &&
		s.ref == nil && s.items == nil && s.values == nil
}

func (w *signatureWriter) shape(s *shape, depth int) {
	if w.Len() > w.limit {
		return
	}
	start := w.Len()
	and := func() {
		if w.Len() > start {
			w.put(" & ")
		}
	}
	w.ownType(s, depth)
	if len(s.anyOf) > 0 {
		grouped := w.Len() > start || len(s.allOf) > 0
		and()
		w.union(s.anyOf, depth, grouped)
	}
	for _, part := range s.allOf {
		and()
		w.shape(part, depth)
	}
	switch {
	case w.Len() > start:
	case s.cut:
		w.put("…")
	default:
		w.put("any")
	}
	if len(s.bounds) > 0 {
		w.put(" (", excerpt(strings.Join(s.bounds, ", "), 2*literalLength), ")")
	}
	if s.fallback != "" && s.fallback != "null" {
		w.put(" = ", literal(s.fallback))
	}
}

func (w *signatureWriter) union(options []*shape, depth int, grouped bool) {
	if grouped {
		w.put("(")
		defer w.put(")")
	}
	apart := describedApart(options)
	w.choose(len(options), false, func(i int) {
		w.shape(options[i], depth)
		if apart {
			w.comment(options[i].description)
		}
	})
}

// comment writes the description of a part of a parameter.
func (w *signatureWriter) comment(note string) {
	if note != "" && w.innerNote > 0 {
		w.put(" /* ", excerpt(note, w.innerNote), " */")
	}
}

// choose writes count alternatives, or the first few of them.
func (w *signatureWriter) choose(count int, cut bool, write func(int)) {
	for i := range min(count, w.choices) {
		if i > 0 {
			w.put("|")
		}
		write(i)
	}
	if cut || count > w.choices {
		w.put("|…")
	}
}

// ownType writes what a shape says apart from anyOf and allOf, which may be nothing.
func (w *signatureWriter) ownType(s *shape, depth int) {
	types := s.types
	switch {
	case s.ref != nil:
		if s.ref.shape != nil && !slices.Contains(w.used, s.ref) {
			w.used = append(w.used, s.ref)
		}
		w.put(memberName(s.ref.name))
		if len(s.fields) > 0 {
			w.put(" & ")
			w.object(s, depth)
		}
		return
	case len(s.literals) > 0:
		w.choose(len(s.literals), s.cut, func(i int) { w.put(literal(s.literals[i])) })
		return
	case len(types) > 0:
	case len(s.fields)+len(s.required) > 0 || s.values != nil:
		types = []string{"object"}
	case s.items != nil || len(s.tuple) > 0:
		types = []string{"array"}
	}
	w.choose(len(types), false, func(i int) {
		switch types[i] {
		case "object":
			w.object(s, depth)
		case "array":
			w.array(s, depth)
		default:
			w.put(memberName(types[i]))
		}
	})
}

func (w *signatureWriter) array(s *shape, depth int) {
	switch item := s.items; {
	case len(s.tuple) > 0:
		separator := "["
		for _, item := range s.tuple {
			w.put(separator)
			w.shape(item, depth)
			separator = ", "
		}
		w.put("]")
	case item == nil:
		w.put("array")
	default:
		compound := len(item.literals) > 1 || len(item.types) > 1 || len(item.anyOf)+len(item.allOf)+len(item.bounds)+len(item.fallback) > 0
		w.union([]*shape{item}, depth, compound)
		w.put("[]")
	}
}

func (w *signatureWriter) object(s *shape, depth int) {
	open := s.values != nil && !s.values.isAny()
	if len(s.fields)+len(s.required) == 0 && !open {
		w.put("object")
		return
	}
	if depth >= w.depth {
		w.put("{…}")
		return
	}
	separator := "{"
	for _, f := range s.fields {
		if w.Len() > w.limit {
			return
		}
		w.put(separator)
		w.field(f, depth+1)
		w.comment(f.note())
		separator = ", "
	}
	for _, name := range s.required {
		w.put(separator, memberName(name))
		separator = ", "
	}
	if open {
		w.put(separator, "[key]: ")
		w.shape(s.values, depth+1)
	}
	if s.cut {
		w.put(", …")
	}
	w.put("}")
}

// memberName quotes a name that would not read as one word.
func memberName(name string) string {
	odd := func(r rune) bool { return !isWordRune(r) && !strings.ContainsRune("_-$.@", r) }
	if name == "" || len(name) > nameBytes || strings.ContainsFunc(name, odd) {
		return quote(name)
	}
	return name
}

func literal(json string) string {
	return plain.Shorten(compactJSON(clip(json, 8*literalLength)), literalLength)
}

// compactJSON puts JSON on one line without changing its value.
func compactJSON(json string) string {
	return escapeUnsafe(string(pretty.Ugly([]byte(json))))
}
