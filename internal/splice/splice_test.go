package splice

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "400")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

type table = map[string]any

// decode reads a file with a parser that shares nothing with ours.
func decode(t *rapid.T, source []byte, syntax Syntax) table {
	source = bytes.TrimPrefix(source, []byte(byteOrderMark))
	value := table{}
	var err error
	if syntax == TOML {
		err = toml.Unmarshal(source, &value)
	} else {
		standard, invalid := hujson.Standardize(append(slices.Clone(source), '\n'))
		err = errors.Join(invalid, json.Unmarshal(standard, &value))
	}
	if err != nil {
		t.Fatalf("%v in\n%s", err, source)
	}
	return value
}

func mustOpen(t interface{ Fatalf(string, ...any) }, source []byte, syntax Syntax) *Doc {
	doc, err := Open(source, syntax)
	if err != nil {
		t.Fatalf("%v in\n%s", err, source)
	}
	return doc
}

// A writer draws files that hold servers.NAME.{command,args,env} in every layout.
type writer struct {
	*rapid.T
	newline string
}

func (w writer) oneOf(choices ...string) string {
	return strings.ReplaceAll(rapid.SampledFrom(choices).Draw(w.T, "choice"), "\n", w.newline)
}

func (w writer) list(open string, items []string, closing string, trivia func() string) string {
	for at, item := range items {
		open += trivia() + item
		if at < len(items)-1 || rapid.Bool().Draw(w.T, "comma") {
			open += ","
		}
	}
	return open + trivia() + closing
}

func (w writer) names() []string {
	return rapid.SliceOfNDistinct(rapid.SampledFrom([]string{`"a"`, `"a.b"`, `"1"`, `":x"`, `"@*?|#"`, `"\u30e1モ"`, `"q\"\\"`, `""`}), 1, 4, rapid.ID).Draw(w.T, "names")
}

func (w writer) several(draw func() string) []string {
	items := make([]string, rapid.IntRange(0, 3).Draw(w.T, "count"))
	for at := range items {
		items[at] = draw()
	}
	return items
}

func (w writer) json() string {
	trivia := func() string {
		return w.oneOf("", "", " ", "\n  ", "\n\t", "\n\n    ", " // a, \"b\": {\n ", " /* ], */ ", "\n /* x\n y */ ", "\n // c\n ", " \n ")
	}
	text := func() string { return w.oneOf(`"x"`, `""`, `"a//b/*c*/"`, `"\\"`, `"\u00e9\/"`, `"it's ]}"`) }
	pair := func(key, value string) string { return key + w.oneOf(":", ": ", " : ", ": /*v*/ ", ":\n") + value }
	var servers []string
	for _, name := range w.names() {
		members := []string{pair(`"command"`, text()), pair(`"args"`, w.list("[", w.several(text), "]", trivia)), pair(`"env"`, `{"N": 1.50}`)}
		members = rapid.Permutation(members).Draw(w.T, "members")
		if rapid.Bool().Draw(w.T, "repeat") {
			members = slices.Insert(members, 0, pair(`"command"`, `"shadowed"`))
		}
		servers = append(servers, pair(name, w.list("{", members, "}", trivia)))
	}
	top := []string{pair(`"servers"`, "null"), pair(`"servers"`, w.list("{", servers, "}", trivia)), pair(`"z"`, "[1e3,{},true]")}
	return w.oneOf("", byteOrderMark, "// top {\n") + w.list("{", top, "}", trivia) + w.oneOf("", "\n", " // end")
}

func (w writer) toml() string {
	trivia := func() string { return w.oneOf("", " ", "\n  ", " # a, \"b]\n ", "\n # c\n") }
	text := func() string { return w.oneOf(`"x"`, `''`, `'a\'`, `"#\""`, "\"\"\"a\n\"]\"\"\"\"", `'''it's'''`) }
	line := func(text string) string {
		return w.oneOf("", "", "  ", "\n", "# [servers.no]\n") + text + w.oneOf("\n", " # note\n", "  \n")
	}
	var out strings.Builder
	out.WriteString(w.oneOf("", byteOrderMark) + line("when = 1979-05-27 07:32:00"))
	form := w.oneOf("sections", "dotted", "inline")
	if form != "sections" {
		out.WriteString(line("[servers]"))
	}
	for _, name := range w.names() {
		pairs := []string{"command" + w.oneOf("=", " = ") + text(), `"args" = ` + w.list("[", w.several(text), "]", trivia), "env = { N = '1' }"}
		pairs = rapid.Permutation(pairs).Draw(w.T, "pairs")
		switch form {
		case "inline":
			out.WriteString(line(name + " = { " + strings.Join(pairs, ", ") + " }"))
		case "dotted":
			for _, pair := range pairs {
				out.WriteString(line(name + w.oneOf(".", " . ") + pair))
			}
		default:
			out.WriteString(line(w.oneOf("[servers.", "[ 'servers' . ") + name + "]"))
			for _, pair := range pairs {
				out.WriteString(line(pair))
			}
			out.WriteString(w.oneOf("", "[servers."+name+".more]\nk = 1\n"))
		}
	}
	return out.String() + w.oneOf("", "# end", "[[hooks]]\nk = 1\n[[hooks]]\nk = [[2]]")
}

// forAll runs check on generated files of both syntaxes, with one of their servers.
func forAll(t *testing.T, check func(t *rapid.T, source []byte, syntax Syntax, name string)) {
	for syntax, draw := range map[Syntax]func(writer) string{JSON: writer.json, TOML: writer.toml} {
		t.Run(fmt.Sprint(syntax), rapid.MakeCheck(func(t *rapid.T) {
			source := []byte(draw(writer{t, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline")}))
			names := mustOpen(t, source, syntax).Root.Get("servers").Keys()
			check(t, source, syntax, rapid.SampledFrom(names).Draw(t, "name"))
		}))
	}
}

func expectValue(t *rapid.T, got []byte, syntax Syntax, want table) {
	if diff := cmp.Diff(want, decode(t, got, syntax)); diff != "" {
		t.Fatalf("%s\n%s", got, diff)
	}
}

func expectBytes(t *rapid.T, got *Doc, want []byte) {
	if diff := cmp.Diff(string(want), string(got.Bytes())); diff != "" {
		t.Fatal(diff)
	}
}

func TestEditsChangeOnlyTheirValuesAndUndoExactly(t *testing.T) {
	forAll(t, func(t *rapid.T, source []byte, syntax Syntax, name string) {
		doc := mustOpen(t, source, syntax)
		entry := doc.Root.Get("servers", name)
		args := entry.Get("args")
		args.Mark()
		args.Prepend(args.String("p\"\x7f"), entry.Replace("command", entry.String("new")))
		entry.Add(entry.Index("command")+1, "added key", `{"list":["v"]}`)
		entry.Rename("env", "vars")
		edited := doc.Bytes()

		want := decode(t, source, syntax)
		values := want["servers"].(table)[name].(table)
		values["args"] = append([]any{"p\"\x7f", values["command"]}, values["args"].([]any)...)
		values["command"], values["added key"], values["vars"] = "new", table{"list": []any{"v"}}, values["env"]
		delete(values, "env")
		expectValue(t, edited, syntax, want)

		doc = mustOpen(t, edited, syntax)
		original := mustOpen(t, source, syntax).Root
		if Equal(original, doc.Root) || !EqualOutside(original, doc.Root, [][]string{{"servers", name}}) {
			t.Fatal("the comparison does not find exactly the edited entry")
		}
		entry = doc.Root.Get("servers", name)
		args = entry.Get("args")
		entry.Rename("vars", "env")
		entry.Delete("added key")
		entry.Replace("command", args.At(1))
		if args.Len() > 2 {
			args.Remove(0)
			args.Remove(0)
		} else if !args.Empty() && original.Get("servers", name, "args").text == "[]" {
			t.Fatal("the mark of an empty array is lost")
		}
		expectBytes(t, doc, source)
	})
}

func TestEntriesMoveToAnotherFileAndBackExactly(t *testing.T) {
	forAll(t, func(t *rapid.T, source []byte, syntax Syntax, name string) {
		doc := mustOpen(t, source, syntax)
		servers := doc.Root.Get("servers")
		if !servers.CanCut(name) {
			return
		}
		other, place := doc.Blank(), servers.Index(name)
		// The next entry needs a line of its own when it loses the one that it shared, and keeps it.
		gainsLine := place+1 < servers.Len() && ((place == 0 && servers.head != "") || (place > 0 && servers.items[place-1].after != "")) &&
			!strings.HasPrefix(strings.TrimLeft(servers.items[place+1].before, "\r"), "\n")
		servers.Add(servers.Len(), "hub", `{"command":"h"}`)
		other.Root.Add(0, "servers", "{}").Paste(0, servers.Cut(name))

		want := decode(t, source, syntax)
		left := want["servers"].(table)
		expectValue(t, other.Bytes(), syntax, table{"servers": table{name: left[name]}})
		delete(left, name)
		left["hub"] = table{"command": "h"}
		expectValue(t, doc.Bytes(), syntax, want)

		doc, other = mustOpen(t, doc.Bytes(), syntax), mustOpen(t, other.Bytes(), syntax)
		doc.Root.Get("servers").Paste(place, other.Root.Get("servers").Copy(name))
		doc.Root.Get("servers").Delete("hub")
		expectValue(t, doc.Bytes(), syntax, decode(t, source, syntax))
		if !gainsLine {
			expectBytes(t, doc, source)
		}
	})
}

func TestAdditionsFollowTheirNeighbours(t *testing.T) {
	for _, c := range []struct {
		syntax       Syntax
		source, want string
	}{
		{JSON, `{"s":{"args":["a"]}}`, `{"s":{"args":["p","a"],"env":{"K":["v","w"]}}}`},
		{JSON, `{"s": { "args": [] }}`, `{"s": { "args": [ "p" ], "env": {"K": ["v", "w"]} }}`},
		{
			JSON, "{\r\n\t\"s\": {\r\n\t\t\"args\": [\r\n\t\t\t\"a\", // why\r\n\t\t], // end\r\n\t}\r\n}",
			"{\r\n\t\"s\": {\r\n\t\t\"args\": [\r\n\t\t\t\"p\",\r\n\t\t\t\"a\", // why\r\n\t\t], // end\r\n" +
				"\t\t\"env\": {\r\n\t\t\t\"K\": [\"v\", \"w\"]\r\n\t\t},\r\n\t}\r\n}",
		},
		{TOML, "[s]\n  args = ['a'] # why", "[s]\n  args = [\"p\", 'a'] # why\n\n[s.env]\nK = [\"v\", \"w\"]"},
	} {
		doc := mustOpen(t, []byte(c.source), c.syntax)
		entry := doc.Root.Get("s")
		entry.Get("args").Mark()
		entry.Get("args").Prepend(entry.String("p"))
		entry.Add(1, "env", `{"K":["v","w"]}`)
		if diff := cmp.Diff(c.want, string(doc.Bytes())); diff != "" {
			t.Error(diff)
		}
	}
}
