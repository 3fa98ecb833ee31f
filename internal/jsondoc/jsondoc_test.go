package jsondoc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func TestPositionsPointIntoTheSource(t *testing.T) {
	for _, before := range []string{"", "  ", "\ufeff", "\ufeff \t", "/* \"a\": {, */ "} {
		source := before + "{\"a\": 0,\r\n \"a\": {\"b.c\": [1,\n\"é\"]}}\n\n"
		doc, err := Parse([]byte(source))
		if err != nil {
			t.Fatalf("%q: %v", source, err)
		}
		item := Items(Get(doc.Root, "a", "b.c"))[1]
		if !strings.HasPrefix(source[item.Index:], `"é"`) || doc.Line(item.Index) != 3 || source[doc.Root.Index+len(doc.Root.Raw):] != "\n\n" {
			t.Errorf("%q: the item is at %d, on line %d", source, item.Index, doc.Line(item.Index))
		}
	}
}

func TestDeparturesFromStrictJSON(t *testing.T) {
	for source, want := range map[string]string{
		`{"a": "//,]"}`:           "false -1 -1",
		"\ufeff{}":                "true -1 -1",
		`{"a": 1 /* , */}`:        "false 8 -1",
		"{\"a\": 1, // ,\n}// ,":  "false 9 7",
		"// nothing but comments": "false 0 -1",
		"":                        "false -1 -1",
	} {
		doc, err := Parse([]byte(source))
		if err != nil {
			t.Errorf("%q: %v", source, err)
		} else if got := fmt.Sprint(doc.BOM, doc.Comment, doc.TrailingComma); got != want {
			t.Errorf("%q: got %s, want %s", source, got, want)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for source, want := range map[string]string{
		"{\n\"a\": SECRET}":           "line 2: a JSON value is expected, with any text in double quotes",
		"{\"a\": 1\n\"b\": 2}":        "line 2: a comma or a closing } is missing",
		"{\n\"a\": [1,\n\n":           "line 2: the file ends before its JSON does",
		`{"a": "C:\Users"}`:           `line 1: a backslash in a string must be written \\`,
		"{\n<<<<<<< HEAD\n}":          "line 2: a key in double quotes is expected",
		"{}\n{}":                      "line 2: there is more text after the end of the JSON",
		"{} /* open":                  "line 1: there is more text after the end of the JSON",
		"\xff\xfe{\x00}\x00":          "line 1: the file is UTF-16 or binary, not UTF-8",
		"\x00{\x00}":                  "line 1: the file is UTF-16 or binary, not UTF-8",
		strings.Repeat("[", 1<<20):    "line 1: values are nested more than 1000 deep",
		"//\"\n" + nested(maxDepth+1): "line 2: values are nested more than 1000 deep",
	} {
		if _, err := Parse([]byte(source)); fmt.Sprint(err) != want {
			t.Errorf("%.40q: got %v, want %s", source, err, want)
		}
	}
	if _, err := Parse([]byte(nested(maxDepth))); err != nil {
		t.Error(err)
	}
}

func nested(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }

// values generates JSON whose strings are made of the characters that could mislead a scanner.
func values(depth int) *rapid.Generator[any] {
	text := rapid.StringOf(rapid.SampledFrom([]rune(`a"\{}[],: `)))
	choices := []*rapid.Generator[any]{text.AsAny(), rapid.SampledFrom([]any{nil, true, 1.5})}
	if depth > 0 {
		choices = append(choices, rapid.SliceOfN(values(depth-1), 0, 3).AsAny(), objects(depth-1).AsAny())
	}
	return rapid.OneOf(choices...)
}

func objects(depth int) *rapid.Generator[map[string]any] {
	return rapid.MapOf(rapid.SampledFrom([]string{"a", "b", `"\`}), values(depth))
}

func TestSkimKeepsExactlyTheWantedMembers(t *testing.T) {
	for seed := range 300 {
		whole := objects(3).Example(seed)
		want := map[string]any{}
		if value, present := whole[`"\`]; present {
			want[`"\`] = value
		}
		if inner, isObject := whole["a"].(map[string]any); isObject {
			kept := map[string]any{}
			if value, present := inner["b"]; present {
				kept["b"] = value
			}
			want["a"] = kept
		}
		compact, _ := json.Marshal(whole)
		indented, _ := json.MarshalIndent(whole, "", " ")
		paths := [][]string{{`"\`}, {"a", "b"}}
		atOnce, err1 := Skim(bytes.NewReader(compact), paths)
		byteByByte, err2 := Skim(iotest.OneByteReader(bytes.NewReader(indented)), paths)
		for _, extract := range [][]byte{atOnce, byteByByte} {
			var got map[string]any
			if err := json.Unmarshal(extract, &got); err != nil || !cmp.Equal(want, got) {
				t.Fatalf("%s gives %s (%v, %v)", compact, extract, err1, err2)
			}
		}
		if _, err := Skim(bytes.NewReader(compact[:len(compact)-1]), paths); err == nil {
			t.Fatalf("%s is taken without its last byte", compact)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"\ufeff{\"a\": [1,], /* c */ \"b\": \"\\\"\"} // d", "/*", "{/", `"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		_, _ = Skim(bytes.NewReader(source), [][]string{{"a", "b"}})
		doc, err := Parse(source)
		if err != nil {
			return
		}
		for _, member := range Members(doc.Root) {
			if !bytes.HasPrefix(source[member.Key.Index:], []byte(member.Key.Raw)) {
				t.Errorf("the key %s is not at %d", member.Key.Raw, member.Key.Index)
			}
		}
	})
}
