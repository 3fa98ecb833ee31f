// Package jsondoc reads JSON as people save it, with every position pointing into the untouched source.
package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/tidwall/gjson"
	"github.com/tidwall/jsonc"
)

// maxDepth is the deepest nesting of objects and arrays that Parse reads.
const maxDepth = 1000

const (
	byteOrderMark = "\ufeff"
	whiteSpace    = " \t\r\n"
)

// A Doc is a parsed file. The Index of every result reached from Root is an offset into Source;
// its Raw has comments and trailing commas blanked.
type Doc struct {
	Source []byte
	// Root does not exist when the file holds only white space and comments.
	Root gjson.Result
	// BOM is true when the file starts with a byte-order mark.
	BOM bool
	// Comment and TrailingComma are the offsets of the first of each, or -1.
	Comment, TrailingComma int

	indexLines sync.Once
	newlines   []int
}

// A SyntaxError says where a file stops being JSON. It quotes nothing from the file, which may hold secrets.
type SyntaxError struct {
	Line    int
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// Parse reads JSON with comments, trailing commas and a byte-order mark. Its error is a *SyntaxError.
// The Doc shares source, which must not change afterwards.
func Parse(source []byte) (*Doc, error) {
	if bytes.IndexByte(source[:min(len(source), 4)], 0) >= 0 {
		return nil, &SyntaxError{1, "the file is UTF-16 or binary, not UTF-8"}
	}
	doc := &Doc{Source: source, Comment: -1, TrailingComma: -1}
	body, hasBOM := bytes.CutPrefix(source, []byte(byteOrderMark))
	doc.BOM = hasBOM
	start := len(source) - len(body)

	// The depth comes first, because the validator recurses.
	if TooDeepAt(Shared(body), maxDepth) >= 0 || !gjson.ValidBytes(body) {
		body = jsonc.ToJSON(body)
		doc.findBlanked(body, start)
		if len(bytes.Trim(body, whiteSpace)) == 0 {
			return doc, nil
		}
		if at := TooDeepAt(Shared(body), maxDepth); at >= 0 {
			return nil, &SyntaxError{doc.Line(start + at), fmt.Sprintf("values are nested more than %d deep", maxDepth)}
		}
		if !gjson.ValidBytes(body) {
			at, problem := explain(body)
			return nil, &SyntaxError{doc.Line(start + at), problem}
		}
	}
	doc.Root = gjson.Parse(Shared(bytes.TrimRight(body, whiteSpace)))
	doc.Root.Index += start
	return doc, nil
}

// Shared returns source, which must not change afterwards, as a string. A copy would double the cost of a file of 50 MB.
func Shared(source []byte) string { return unsafe.String(unsafe.SliceData(source), len(source)) }

// findBlanked sets Comment and TrailingComma from mask, which is Source from start on with both blanked.
func (d *Doc) findBlanked(mask []byte, start int) {
	for at := start; at < len(d.Source) && at-start < len(mask); at++ {
		rest := d.Source[at:]
		switch {
		case rest[0] == mask[at-start]:
		case rest[0] == ',':
			if d.TrailingComma < 0 {
				d.TrailingComma = at
			}
		case len(rest) >= 2:
			if d.Comment < 0 {
				d.Comment = at
			}
			end := "*/"
			if rest[1] == '/' {
				end = "\n"
			}
			comment, _, _ := bytes.Cut(rest[2:], []byte(end))
			at += len(comment) + len(end) + 1
		}
	}
}

// explain says where and why text is not JSON.
func explain(text []byte) (offset int, problem string) {
	text = bytes.TrimRight(text, whiteSpace)
	var syntax *json.SyntaxError
	if !errors.As(json.Unmarshal(text, new(json.RawMessage)), &syntax) {
		return 0, "the file is not JSON"
	}
	offset = max(int(syntax.Offset)-1, 0)
	for _, known := range [][2]string{
		{"unexpected end", "the file ends before its JSON does"},
		{"after object key:value pair", "a comma or a closing } is missing"},
		{"after array element", "a comma or a closing ] is missing"},
		{"after object key", "a colon is missing after a key"},
		{"object key string", "a key in double quotes is expected"},
		{"escape", `a backslash in a string must be written \\`},
		{"in string literal", "a string is not closed, or holds a raw line break or tab"},
		{"after top-level value", "there is more text after the end of the JSON"},
	} {
		if strings.Contains(syntax.Error(), known[0]) {
			return offset, known[1]
		}
	}
	return offset, "a JSON value is expected, with any text in double quotes"
}

// Line returns the line, counted from 1, that holds the byte at offset.
func (d *Doc) Line(offset int) int {
	d.indexLines.Do(func() {
		at := 0
		for line := range bytes.Lines(d.Source) {
			at += len(line)
			if line[len(line)-1] == '\n' {
				d.newlines = append(d.newlines, at-1)
			}
		}
	})
	before, _ := slices.BinarySearch(d.newlines, offset)
	return before + 1
}

// A Member is one key of an object with its value.
type Member struct{ Key, Value gjson.Result }

// Members lists an object as JSON.parse reads it: of a repeated key, the last member counts.
func Members(object gjson.Result) []Member {
	if !object.IsObject() {
		return nil
	}
	var members []Member
	places := map[string]int{}
	object.ForEach(func(key, value gjson.Result) bool {
		if place, repeated := places[key.Str]; repeated {
			members[place] = Member{key, value}
		} else {
			places[key.Str] = len(members)
			members = append(members, Member{key, value})
		}
		return true
	})
	return members
}

// Get descends through objects by literal keys, taking the last of a repeated key.
func Get(value gjson.Result, keys ...string) gjson.Result {
	for _, wanted := range keys {
		object := value
		value = gjson.Result{}
		if !object.IsObject() {
			break
		}
		object.ForEach(func(key, member gjson.Result) bool {
			if key.Str == wanted {
				value = member
			}
			return true
		})
	}
	return value
}

// Items lists an array. Any other value has no items.
func Items(array gjson.Result) []gjson.Result {
	var items []gjson.Result
	if array.IsArray() {
		array.ForEach(func(_, item gjson.Result) bool {
			items = append(items, item)
			return true
		})
	}
	return items
}

// Strings lists the strings in an array. It is nil only for a value that is no array.
func Strings(array gjson.Result) []string {
	if !array.IsArray() {
		return nil
	}
	texts := []string{}
	for _, item := range Items(array) {
		if item.Type == gjson.String {
			texts = append(texts, item.Str)
		}
	}
	return texts
}
