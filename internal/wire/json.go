package wire

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// Check returns an error, worded to follow "is", unless text is valid JSON within maxDepth.
func Check(text string) error {
	// The validator recurses, so depth comes first.
	if jsondoc.TooDeepAt(text, maxDepth) >= 0 {
		return fmt.Errorf("nested over %d levels deep", maxDepth)
	}
	if !gjson.Valid(text) {
		return errors.New("not valid JSON")
	}
	return nil
}

// IsObject reports whether a JSON value, with no space before it, is an object.
func IsObject(value string) bool { return strings.HasPrefix(value, "{") }

// Members yields each decoded key of an object with its value as written. It yields nothing for any other value.
func Members(object string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		if IsObject(object) {
			gjson.Result{Type: gjson.JSON, Raw: object}.ForEach(func(key, value gjson.Result) bool {
				return yield(key.Str, value.Raw)
			})
		}
	}
}

// Items yields each item of an array as written. It yields nothing for any other value.
func Items(array string) iter.Seq[string] {
	return func(yield func(item string) bool) {
		if strings.HasPrefix(array, "[") {
			gjson.Result{Type: gjson.JSON, Raw: array}.ForEach(func(_, item gjson.Result) bool { return yield(item.Raw) })
		}
	}
}

// Get returns the value under a path of literal keys, or "". Of duplicate keys the last counts, as in JSON.parse.
func Get(value string, path ...string) string {
	return jsondoc.Get(gjson.Result{Type: gjson.JSON, Raw: value}, path...).Raw
}

// Object builds an object from keys and JSON values in turn, leaving out those whose value is "".
func Object(pairs ...string) string { return Edit("", nil, pairs...) }

// Set returns object with the given keys and JSON values, in turn. A value of "" removes its key.
func Set(object string, pairs ...string) string {
	return Edit(object, func(key string) bool {
		for at := 0; at < len(pairs); at += 2 {
			if pairs[at] == key {
				return true
			}
		}
		return false
	}, pairs...)
}

// Replace is Set for an object whose order matters: a key that it has stays where it is.
func Replace(object string, pairs ...string) string {
	var members, replaced []string
	for key, value := range Members(object) {
		for at := 0; at < len(pairs); at += 2 {
			if pairs[at] == key {
				value, replaced = pairs[at+1], append(replaced, key)
			}
		}
		members = append(members, key, value)
	}
	for at := 0; at < len(pairs); at += 2 {
		if !slices.Contains(replaced, pairs[at]) {
			members = append(members, pairs[at], pairs[at+1])
		}
	}
	return Object(members...)
}

// Edit returns object without the keys that drop accepts, followed by pairs as in Object. Values keep their bytes.
func Edit(object string, drop func(key string) bool, pairs ...string) string {
	size := len(object) + len("{}")
	for _, text := range pairs {
		size += len(text) + len(`":`)
	}
	var out strings.Builder
	out.Grow(size)
	out.WriteByte('{')
	add := func(key, value string) {
		if out.Len() > 1 {
			out.WriteByte(',')
		}
		var scratch [64]byte
		out.Write(jsondoc.AppendString(scratch[:0], key))
		out.WriteByte(':')
		out.WriteString(value)
	}
	for key, value := range Members(object) {
		if !drop(key) {
			add(key, value)
		}
	}
	for at := 0; at < len(pairs); at += 2 {
		if pairs[at+1] != "" {
			add(pairs[at], pairs[at+1])
		}
	}
	out.WriteByte('}')
	return out.String()
}

// Array builds an array from JSON values.
func Array(items []string) string { return "[" + strings.Join(items, ",") + "]" }

// Quote returns text as a JSON string.
func Quote(text string) string { return jsondoc.String(text) }

// Unquote returns the text of a JSON string, or "" for any other value.
func Unquote(value string) string {
	if !strings.HasPrefix(value, `"`) {
		return ""
	}
	return gjson.Parse(value).Str
}
