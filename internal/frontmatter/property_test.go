package frontmatter

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "1000")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "choice") }

var anyName = rapid.OneOf(
	rapid.SampledFrom([]string{"db", "a-b", "true", "1.0", "@x/y", "a: b", "a, b", "x]", "# c", "it's", "a---b", "メモ", ""}),
	rapid.String(),
)

// A sample is a file whose field "list" holds names, between neighbours that strict YAML may reject.
type sample struct {
	before, field, after string
	names                []string
}

func drawSample(t *rapid.T) sample {
	neighbour := func() string {
		return pick(t, "", "name: x\n", "description: Use when: x\n", "hint: [a] [b]\n", "# comment\n", "\n",
			"text: |+\n  list: [no]\n\n", "globs: *.ts\n", "other:\n- a\n")
	}
	s := sample{names: rapid.SliceOfN(anyName, 1, 4).Draw(t, "names")}
	var items []string
	for _, name := range s.names {
		items = append(items, rapid.SampledFrom([]string{Quote(name), Quoted(name)}).Draw(t, "item"))
	}
	if rapid.Bool().Draw(t, "flow") {
		s.field = "list: [" + pick(t, "", " ", "\n  ") + strings.Join(items, pick(t, ",", ", ", ", # c]\n  ")) +
			pick(t, "]", " ]", ",]", "\n]", "] # c") + "\n"
	} else {
		dash := pick(t, "- ", "  - ", "    -   ", "\t- ")
		s.field = "list:" + pick(t, "", " # c") + "\n" + dash +
			strings.Join(items, pick(t, "\n", " # c\n", "\n\n", "\n# c\n")+dash) + "\n"
	}
	s.before = pick(t, "", bom) + "---\n" + neighbour() + neighbour()
	s.after = neighbour() + "---" + pick(t, "", "\n", "\nlist: [body]\n---\nno final newline")
	if rapid.Bool().Draw(t, "crlf") {
		for _, part := range []*string{&s.before, &s.field, &s.after} {
			*part = strings.ReplaceAll(*part, "\n", "\r\n")
		}
	}
	return s
}

func (s sample) parse() *Doc { return Parse(s.before + s.field + s.after) }

// check requires that edited holds these names for a YAML parser, and that no byte around the field changed.
func (s sample) check(t *rapid.T, edited *Doc, want []string) {
	field, keptBefore := strings.CutPrefix(edited.Source, s.before)
	field, keptAfter := strings.CutSuffix(field, s.after)
	if !keptBefore || !keptAfter || edited.Flaw != nil {
		t.Fatalf("the file changed around the field: %q", edited.Source)
	}
	if strings.Contains(s.before, "\r") && strings.Count(field, "\n") != strings.Count(field, "\r\n") {
		t.Fatalf("mixed line endings: %q", field)
	}
	var decoded struct{ List []string }
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(field, "\t", " ")), &decoded); err != nil {
		t.Fatalf("%q: %v", field, err)
	}
	if ours := edited.Get("list").Strings(); !slices.Equal(decoded.List, want) || !slices.Equal(ours, want) {
		t.Fatalf("%q holds %q, read as %q, want %q", field, decoded.List, ours, want)
	}
}

func TestAppendAddsOneItemAndRemoveUndoesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, name := drawSample(t), anyName.Draw(t, "name")
		doc := s.parse()
		edited := doc.Append(doc.Get("list"), Inline(Quote(name)))
		s.check(t, edited, append(s.names, name))
		if undone := edited.Remove(edited.Get("list"), len(s.names)); undone.Source != doc.Source {
			t.Fatalf("got %q, want %q", undone.Source, doc.Source)
		}
	})
}

func TestRemoveTakesOutOneItem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSample(t)
		index := rapid.IntRange(0, len(s.names)-1).Draw(t, "index")
		doc := s.parse()
		s.check(t, doc.Remove(doc.Get("list"), index), slices.Delete(s.names, index, index+1))
	})
}

func TestInsertKeepsEveryFieldAndReplaceUndoesIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		doc := drawSample(t).parse()
		edited := doc.Insert(rapid.SampledFrom([]int{doc.Start, doc.End}).Draw(t, "offset"), "new:", "  - a")
		for _, field := range doc.Fields {
			if got, want := show(edited.Get(field.Key)), show(doc.Get(field.Key)); got != want {
				t.Fatalf("%s is now %q, was %q", field.Key, got, want)
			}
		}
		added, _ := edited.Field("new")
		if show(edited.Value(added)) != "[a]" || edited.Replace(added, "").Source != doc.Source {
			t.Fatalf("got %q from %q", edited.Source, doc.Source)
		}
	})
}

func TestTheShortcutForListsAgreesWithTheLibrary(t *testing.T) {
	for _, field := range []string{"k: [a, b*]\n", "k:\n- a\n", "k:\r\n  - a\r\n  - mcp__b__*\r\n"} {
		source := "---\n" + field + "---\n"
		// The comment is enough to need the library.
		slow := Parse(strings.TrimRight(source, "-\r\n") + " # c\n---\n").Get("k")
		if diff := cmp.Diff(slow, Parse(source).Get("k"), cmp.AllowUnexported(Value{})); diff != "" {
			t.Errorf("%q: %s", field, diff)
		}
	}
}

func TestAnyTextCanBeReadAndEdited(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"\nk:", "\n", "\n  ", "\r\n", "\r", " ", "\t", "- ", "-", "a", "é", ": ", "[", "]", "{", "}", ",", "'", `"`, `\`, " #", "|", ">",
		"? ", "&a ", "*a", "!", "~", "\xff", "\u2028", bom,
	})
	rapid.Check(t, func(t *rapid.T) {
		doc := Parse("---\nk:" + strings.Join(rapid.SliceOfN(pieces, 0, 12).Draw(t, "pieces"), "") + "\n---\nbody")
		edits := []*Doc{doc}
		switch value := doc.Get("k"); value.Kind {
		case List:
			edits = append(edits, doc.Append(value, Inline("x")))
			for index := range value.Items {
				edits = append(edits, doc.Remove(value, index))
			}
		case Map:
			edits = append(edits, doc.Append(value, Inline("x: y")))
		case Empty, Scalar:
			edits = append(edits, doc.Set(value, "x"))
		}
		for _, edited := range edits {
			if doc.Flaw == nil && edited.Source[edited.Body:] != "body" {
				t.Fatalf("%q became %q", doc.Source, edited.Source)
			}
		}
	})
}
