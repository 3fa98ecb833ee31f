package prompt

import (
	"strings"
	"unicode"
)

// shortestRepeat is the length, in bytes, below which two lines may be the same by chance.
const shortestRepeat = 40

// A Repeat is text in one part that the prompt already holds.
type Repeat struct {
	// In and First are the parts that have the copy and the original. They may be one.
	In, First       *Part
	Line, FirstLine int
	// Text holds all the lines that In repeats from First.
	Text string
}

// Repeats finds the lines of guides, rules and memories that are loaded twice, however they are spaced, and the skills
// and agents that are listed twice.
func (p *Prompt) Repeats() []Repeat {
	type origin struct {
		part *Part
		line int
	}
	origins := map[string]origin{}
	var repeats []Repeat
	for i := range p.Parts {
		part := &p.Parts[i]
		copied := map[*Part][]string{}
		from := len(repeats)
		note := func(key, text string, line int) {
			first, seen := origins[key]
			if !seen {
				origins[key] = origin{part, line}
				return
			}
			if copied[first.part] == nil {
				repeats = append(repeats, Repeat{In: part, First: first.part, Line: line, FirstLine: first.line})
			}
			copied[first.part] = append(copied[first.part], text)
		}
		if entry := part.Entry; entry != nil {
			note(string(entry.Kind)+"\n"+entry.Name[strings.LastIndex(entry.Name, ":")+1:]+"\n"+entry.Description, part.Text, entry.Line)
		}
		number := 0
		for line := range strings.Lines(part.Body) {
			number++
			key := strings.TrimLeft(strings.Join(strings.Fields(line), " "), "-*+> ")
			if len(key) >= shortestRepeat && strings.ContainsFunc(key, unicode.IsLetter) {
				note(key, line, number)
			}
		}
		for at := from; at < len(repeats); at++ {
			repeats[at].Text = strings.Join(copied[repeats[at].First], "")
		}
	}
	return repeats
}
