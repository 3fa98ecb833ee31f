package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mcpbudget/internal/plain"
)

// Answers are limited by bytes, of which a token takes about four.
const (
	// signaturesBytes is the room for signatures, which leaves about 100 of 600 tokens for the hits after them.
	signaturesBytes = 2050
	// runnerUpBytes bounds each signature after the first.
	runnerUpBytes = 750
	// listingBytes is the room for a server's tools with their summaries. More tools are listed by name alone.
	listingBytes  = 4400
	namesBytes    = 12 << 10
	overviewBytes = 2000

	summaryBytes = 60

	separator  = " — "
	selectHint = "select:NAME gives a tool's full description and schema."
)

// headline returns the first line of a hit.
func headline(tool *Tool, server, about string) string {
	var tags []string
	if server != "" {
		tags = append(tags, excerpt(server, summaryBytes))
	}
	if tool.Listed {
		tags = append(tags, "call directly, not through use_tool")
	} else if tool.ReadOnly {
		tags = append(tags, "read-only")
	}
	if len(tags) > 0 {
		about = strings.TrimSpace("[" + strings.Join(tags, ", ") + "] " + about)
	}
	if about == "" {
		return callName(tool.Call) + "\n"
	}
	return callName(tool.Call) + separator + about + "\n"
}

// callName writes a name as a JSON string if it could not otherwise be read back from the start of a line.
func callName(name string) string {
	if name == "" || len(name) > 2*nameBytes || name != plain.Line(name) || strings.IndexAny(name, `#"`) == 0 || strings.Contains(name, " —") {
		return quote(name)
	}
	return name
}

// quote returns the start of text as a JSON string.
func quote(text string) string {
	text = plain.Shorten(clip(text, 8*nameBytes), nameBytes)
	return `"` + escapeUnsafe(strings.ReplaceAll(strings.ReplaceAll(text, `\`, `\\`), `"`, `\"`)) + `"`
}

// escapeUnsafe writes as JSON escapes the characters that would break a line or act on a terminal.
func escapeUnsafe(text string) string {
	var out strings.Builder
	out.Grow(len(text))
	for _, r := range text {
		if unicode.IsControl(r) || (r > unicode.MaxLatin1 && unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control)) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// origin returns the server to show beside a tool, or "" when that is plain already.
func (x *Index) origin(e *entry) string {
	if len(x.servers) == 1 || strings.Contains(e.Call, e.Server) {
		return ""
	}
	return e.Server
}

func summaryLine(e *entry, server string) string {
	return headline(e.Tool, server, excerpt(cmp.Or(e.summary, e.Title), summaryBytes))
}

func answer(text string, hits []*entry, defined int) Answer {
	a := Answer{Text: strings.TrimSuffix(text, "\n"), Defined: defined}
	for _, e := range hits {
		a.Hits = append(a.Hits, e.Tool)
	}
	return a
}

// ranking shows the best hit in full, the next ones more briefly while they fit, and the rest in a line each.
func (x *Index) ranking(hits []*entry) Answer {
	var text strings.Builder
	text.WriteString(signature(hits[0].Tool, x.origin(hits[0])))
	// However long the best hit is, it leaves room for one more.
	room := max(signaturesBytes-text.Len(), runnerUpBytes)
	rest := hits[1:]
	for ; len(rest) > 0; rest = rest[1:] {
		next, fits := fitSignature(rest[0].Tool, x.origin(rest[0]), readSchema(rest[0].Schema), briefDetails(), min(room, runnerUpBytes))
		if !fits {
			break
		}
		text.WriteString(next)
		room -= len(next)
	}
	if len(rest) > 0 || strings.Contains(text.String(), "…") {
		text.WriteString("# " + selectHint + "\n")
	}
	for _, e := range rest {
		text.WriteString(summaryLine(e, x.origin(e)))
	}
	return answer(text.String(), hits, len(hits)-len(rest))
}

// listing shows a server's tools in the fullest form that fits: signatures, summaries or names.
// A tool that the query names as well comes first.
func (s *server) listing(query string, limit int) Answer {
	hits := s.tools
	key := fold(query)
	if at := slices.IndexFunc(hits, func(e *entry) bool { return e.isSpelt(key) }); at > 0 {
		hits = slices.Concat(hits[at:at+1], hits[:at], hits[at+1:])
	}
	hits = hits[:min(limit, len(hits))]
	body, fits := joinWithin(hits, signatureBytes, func(e *entry) string { return signature(e.Tool, "") })
	defined := len(hits)
	if !fits {
		defined = 0
		body, fits = joinWithin(hits, listingBytes, func(e *entry) string { return summaryLine(e, "") })
	}
	if !fits {
		body, _ = joinWithin(hits, namesBytes, func(e *entry) string { return headline(&Tool{Call: e.Call, Listed: e.Listed}, "", "") })
		hits = hits[:strings.Count(body, "\n")]
	}
	text := fmt.Sprintf("# %s has %s. %s\n%s", quote(s.name), plain.Count(len(s.tools), "tool"), selectHint, body)
	if more := len(s.tools) - len(hits); more > 0 {
		text += "# And " + plain.Number(more) + " more: search by keywords to find them."
	}
	return answer(text, hits, defined)
}

// joinWithin joins the text of each item, and stops before the first that would pass limit.
func joinWithin[T any](items []T, limit int, text func(T) string) (joined string, all bool) {
	var out strings.Builder
	for _, item := range items {
		next := text(item)
		if out.Len()+len(next) > limit {
			return out.String(), false
		}
		out.WriteString(next)
	}
	return out.String(), true
}

// miss gives the reason why nothing was found, and says what there is: a server's tools, or the servers.
func (x *Index) miss(reason string, within *server) Answer {
	if len(x.entries) == 0 {
		return answer("# "+reason+"\n# There are no tools.", nil, 0)
	}
	var heading, names string
	var all bool
	if only := x.onlyServer(within); only != nil {
		heading = "Try other words. " + quote(only.name) + " has " + plain.Count(len(only.tools), "tool")
		names, all = joinWithin(only.tools, overviewBytes, func(e *entry) string { return callName(e.Call) + ", " })
	} else {
		heading = "Try other words, or a server's name to list its tools. Servers (tools)"
		names, all = joinWithin(x.servers, overviewBytes, func(s *server) string { return fmt.Sprintf("%s (%d), ", callName(s.name), len(s.tools)) })
	}
	if !all {
		names += "…"
	}
	return answer("# "+reason+"\n# "+heading+": "+strings.TrimSuffix(names, ", "), nil, 0)
}
