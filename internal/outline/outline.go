// Package outline writes the short forms of a tool's definition, and fits a model's arguments to the full one.
// It is pure.
package outline

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mcpbudget/internal/plain"
	"mcpbudget/internal/wire"
)

const (
	// sentenceLength is in characters.
	sentenceLength = 80
	maxEnumValues  = 8
)

// NoParameters is the schema of a tool that is listed by name. OpenAI's API rejects an object with no "properties".
const NoParameters = `{"type":"object","properties":{}}`

// Schema returns a schema with each top-level parameter's type, its few allowed values, and whether it is required.
// It accepts everything that the full schema accepts.
func (in Input) Schema() string {
	var properties, required []string
	for _, p := range in.parameters {
		accepted := p.values
		if p.unconstrained {
			accepted = anyValue()
		}
		properties = append(properties, p.name, accepted.schema())
	}
	for _, name := range in.required {
		// Gemini's API rejects a required name that is not among the properties.
		if in.declares(name) {
			required = append(required, wire.Quote(name))
		}
	}
	schema := []string{"type", `"object"`, "properties", wire.Object(properties...)}
	if len(required) > 0 {
		schema = append(schema, "required", wire.Array(required))
	}
	if in.invitesOthers {
		schema = append(schema, "additionalProperties", "true")
	}
	return wire.Object(schema...)
}

// schema always states a type, because Claude sends an untyped parameter as a string,
// and gives an array "items" and an object "properties", without which some APIs refuse the whole request.
func (v values) schema() string {
	if v.types == 0 {
		v = anyValue() // Nothing is valid, so the server will say so.
	}
	names := v.types.names()
	members := []string{"type", names[0]}
	if len(names) > 1 {
		members[1] = wire.Array(names)
	}
	if v.enum != nil {
		members = append(members, "enum", wire.Array(v.enum))
	}
	if v.types&arrays != 0 {
		items := "{}"
		if v.items != nil && v.items.types != anyType {
			items = v.items.schema()
		}
		members = append(members, "items", items)
	}
	if v.types&objects != 0 {
		members = append(members, "properties", "{}")
	}
	return wire.Object(members...)
}

// FirstSentence returns the start of a description on one line: its first sentence, cut at about 80 characters.
func FirstSentence(description string) string {
	paragraph := firstParagraph(plain.Shorten(description, 20*sentenceLength))
	sentence := paragraph[:sentenceEnd(paragraph)]
	if utf8.RuneCountInString(sentence) <= sentenceLength {
		return sentence
	}
	cut := string([]rune(sentence)[:sentenceLength])
	if space := strings.LastIndexByte(cut, ' '); space > len(cut)*3/4 {
		cut = cut[:space]
	}
	return strings.TrimRight(cut, " ,;:") + "…"
}

// firstParagraph joins lines that were only wrapped, and stops where a list or a heading begins.
func firstParagraph(text string) string {
	var words []string
	for line := range strings.Lines(strings.TrimSpace(text)) {
		line = strings.TrimSpace(line)
		first, _ := utf8.DecodeRuneInString(line)
		if len(words) > 0 && !unicode.IsLower(first) {
			break
		}
		words = append(words, strings.Fields(line)...)
	}
	return strings.Join(words, " ")
}

func sentenceEnd(text string) int {
	for at, r := range text {
		end := at + utf8.RuneLen(r)
		switch r {
		case '。', '！', '？':
			return end
		case '.', '!', '?':
			word := strings.TrimLeft(text[strings.LastIndexByte(text[:at], ' ')+1:at], "(")
			if strings.HasPrefix(text[end:], " ") && !slices.Contains([]string{"e.g", "i.e", "vs"}, word) {
				return end
			}
		}
	}
	return len(text)
}
