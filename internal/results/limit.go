package results

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"mcpbudget/internal/plain"
	"mcpbudget/internal/wire"
)

const (
	// leastLimit stands in for any smaller limit, which would leave no room to say how to go on.
	leastLimit = 100
	// mostPreview bounds a preview under a generous limit.
	mostPreview = 1500
)

// Estimates are off by up to a tenth or so. So a result is replaced only when it is surely over its limit,
// and what we write stops short of the limit.
func surelyOver(text string, limit int) bool { return !fits(text, limit+limit/10) }
func safelyUnder(limit int) int              { return limit * 86 / 100 }

// MayExceed is a test that takes no time: when it is false, Limit would return the result as it is.
func MayExceed(result string, limit int) bool {
	return limit > 0 && len(result) > max(limit, leastLimit)
}

// Limit returns the result of a tools/call as the client should get it. If its text is over limit tokens, it is kept,
// and a preview that names the tool reader takes its place. With an error it could not be kept, and is returned whole.
//
// A preview has no structuredContent, since some clients would show their model that instead.
// So the tool must have been listed without an outputSchema.
func (s *Store) Limit(result string, limit int, reader string) (string, error) {
	if len(result) > Bulky {
		s.inMemory.Lock()
		defer s.inMemory.Unlock()
	}
	limit = max(limit, leastLimit)
	parts := split(result)
	main, other := parts.text, parts.structured
	if repeats(other, main) {
		other = ""
	}
	otherName := "structuredContent"
	if !surelyOver(main, limit) {
		main, other, otherName = other, main, "text"
	}
	if parts.failed || !surelyOver(main, limit) {
		return result, nil
	}
	d := parse(main)
	id, err := s.keep(d, limit)
	if err != nil {
		return result, err
	}
	arguments := "find=TEXT for the lines that hold it"
	switch {
	case d.isJSON():
		arguments = "find=TEXT for whole records, path=GJSON for fields and counts"
	case d.kind == table:
		arguments = "find=TEXT for rows"
	}
	head := fmt.Sprintf("Preview of %s, about %s tokens. Call %s id=%s with %s, or alone to page through it.\n",
		d.describe(), plain.Number(estimate(main)), reader, id, arguments)
	room := min(safelyUnder(limit), max(limit*36/100, 250), mostPreview)
	if other != "" && fits(other, room/3) {
		head += fmt.Sprintf("Its %s: %s\n", otherName, other)
	} else if other != "" {
		otherID, err := s.keep(parse(other), limit)
		if err != nil {
			return result, err
		}
		head += fmt.Sprintf("Its %s, about %s tokens, has the id %s\n", otherName, plain.Number(estimate(other)), otherID)
	}
	room = max(room-estimate(head), 0)
	preview := head + clip(d.preview(room), room+noteTokens)
	content := append([]string{wire.Object("type", `"text"`, "text", wire.Quote(preview))}, parts.others...)
	return wire.Set(parts.rest, "content", wire.Array(content)), nil
}

// parts are those of a tool's result.
type parts struct {
	// text joins the text blocks and the embedded text resources, with a line break after each but the last.
	text, structured string
	// others are the remaining blocks, such as images, and rest is an object of the result's remaining members.
	others []string
	rest   string
	failed bool
}

func split(result string) parts {
	var p parts
	var content string
	var rest, texts []string
	for key, value := range wire.Members(result) {
		switch key {
		case "content":
			content = value
		case "structuredContent":
			p.structured = strings.TrimPrefix(value, "null")
		default:
			rest = append(rest, key, value)
		}
	}
	p.rest = wire.Object(rest...)
	p.failed = wire.Get(p.rest, "isError") == "true"
	for block := range wire.Items(content) {
		// gjson.Get decodes only what it is asked for, where wire.Get would make a copy of the text each time.
		switch kind := gjson.Get(block, "type").Str; {
		case kind == "text":
			texts = append(texts, gjson.Get(block, "text").Str)
		case kind == "resource" && gjson.Get(block, "resource.text").Exists():
			resource := gjson.Get(block, "resource").Raw
			texts = append(texts, gjson.Get(resource, "text").Str)
			// The block stays, without its text, to say where that came from.
			p.others = append(p.others, wire.Replace(block, "resource", wire.Replace(resource, "text", `"…"`)))
		default:
			p.others = append(p.others, block)
		}
	}
	p.text = strings.Join(texts, "\n")
	return p
}

// repeats reports whether structured content says nothing that the text does not: it is the same JSON,
// or an object whose only member is the text.
func repeats(structured, text string) bool {
	if structured == "" {
		return true
	}
	if isObject(structured) && countChildren(structured) == 1 {
		for _, only := range children(structured) {
			if (text != "" && wire.Unquote(only.value) == text) || sameJSON(only.value, text) {
				return true
			}
		}
	}
	return sameJSON(structured, text)
}

func sameJSON(value, text string) bool {
	return isContainer(value) && strings.HasPrefix(text, value[:1]) && bytes.Equal(pretty.Ugly([]byte(value)), pretty.Ugly([]byte(text)))
}
