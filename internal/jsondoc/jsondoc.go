// Package jsondoc reads JSON as people save it, with every position pointing into the untouched source.
package jsondoc

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/tidwall/gjson"
	"github.com/tidwall/jsonc"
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
}

// A SyntaxError says where a file stops being JSON.
type SyntaxError struct {
	Line    int
	Problem string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Problem) }

// Parse reads JSON with comments, trailing commas and a byte-order mark. Its error is a *SyntaxError.
func Parse(source []byte) (*Doc, error) {
	doc := &Doc{Source: source, Comment: -1, TrailingComma: -1}
	mask := jsonc.ToJSON(source)
	if doc.BOM = bytes.HasPrefix(mask, []byte("\ufeff")); doc.BOM {
		copy(mask, "   ")
	}
	start := len(mask) - len(bytes.TrimLeft(mask, " \t\r\n"))
	if start == len(mask) {
		return doc, nil
	}
	if !gjson.ValidBytes(mask) {
		var syntax *json.SyntaxError
		errors.As(json.Unmarshal(mask, new(json.RawMessage)), &syntax)
		return nil, &SyntaxError{doc.Line(int(syntax.Offset) - 1), syntax.Error()}
	}
	doc.Root = gjson.Parse(string(mask))
	return doc, nil
}

// Line returns the line, counted from 1, that holds the byte at offset.
func (d *Doc) Line(offset int) int { return 1 + bytes.Count(d.Source[:offset], []byte("\n")) }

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
