package search

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

// Answers other than listings and selections stay near 1,100 tokens.
const rankedBytes = 5000

func repeat(count int, format string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i, i+1)
	}
	return strings.Join(parts, ",")
}

// checkFormat checks that each hit, and nothing else, starts a line, and that no character acts on a terminal.
func checkFormat(t rapid.TB, answer Answer) {
	t.Helper()
	acts := func(r rune) bool {
		return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
	}
	if !utf8.ValidString(answer.Text) || strings.ContainsFunc(answer.Text, acts) {
		t.Fatalf("unsafe text: %q", answer.Text)
	}
	hits := answer.Hits
	for line := range strings.SplitSeq(answer.Text, "\n") {
		if strings.IndexAny(line, " #") == 0 {
			continue
		}
		name, _, _ := strings.Cut(line, separator)
		if strings.HasPrefix(line, `"`) {
			if err := json.NewDecoder(strings.NewReader(line)).Decode(&name); err != nil {
				t.Fatalf("line %q: %v", line, err)
			}
		}
		if len(hits) == 0 || name != hits[0].Call {
			t.Fatalf("line %q does not start with the next of %q", line, calls(answer))
		}
		hits = hits[1:]
	}
	if len(hits) > 0 {
		t.Fatalf("%d hits have no line in %q", len(hits), answer.Text)
	}
}

func TestHugeSchemas(t *testing.T) {
	for name, test := range map[string]struct{ schema, keeps string }{
		"wide":            {`{"properties":{` + repeat(5000, `"parameter%d":{"type":"string","description":"Number %d"}`) + `},"required":["parameter4999"]}`, "\n parameter4999: string\n"},
		"deep":            {strings.Repeat(`{"properties":{"a":`, 5000) + `{}` + strings.Repeat(`}}`, 5000), "\n a?: {a?: "},
		"long enum":       {`{"properties":{"a":{"enum":[` + repeat(20000, `"v%d-%d"`) + `]}}}`, `"v99-100"|…`},
		"long text":       {`{"properties":{"a":{"default":"` + strings.Repeat("x", 1<<20) + `","description":"` + strings.Repeat("y ", 1<<20) + `"}}}`, `a?: any = "xxx`},
		"doubling":        {`{"properties":{"a":{"$ref":"#/$defs/d0"}},"$defs":{` + repeat(2000, `"d%d":{"anyOf":[{"$ref":"#/$defs/d%d"},{"items":{"$ref":"#/$defs/d%[2]d"}}]}`) + `}}`, "type d0 = d1|d1[]"},
		"a ref cycle":     {`{"properties":{"a":{"$ref":"#/properties/b"},"b":{"$ref":"#/properties/a"}}}`, "type b = a"},
		"after a big one": {`{"properties":{"big":{"anyOf":[` + repeat(100, `{"title":"%d%d","properties":{`+repeat(100, `"p%d":{"minimum":%d}`)+`}}`) + `]},"last":{"type":"number"}}}`, "\n last?: number"},
	} {
		x := New([]Tool{{Name: "huge", Call: "huge", Description: strings.Repeat("Words. ", 1<<16), Schema: test.schema}})
		for _, query := range []string{"huge", "select:huge"} {
			answer := x.Search(Query{Text: query})
			checkFormat(t, answer)
			if len(answer.Text) > rankedBytes || !strings.Contains(answer.Text, test.keeps) {
				t.Errorf("%s, %s: want at most %d bytes with %q, got %d:\n%.6000s", name, query, rankedBytes, test.keeps, len(answer.Text), answer.Text)
			}
		}
	}
}

func TestThousandsOfTools(t *testing.T) {
	tools := make([]Tool, 5000)
	schema := `{"properties":{` + repeat(20, `"p%d":{"type":"string","description":"The part of the request that comes before part %d"}`) + `}}`
	for i := range tools {
		name := fmt.Sprint("get_report_", i)
		tools[i] = Tool{Server: fmt.Sprint("server", max(i-4000, 0)), Name: name, Call: name, Description: "Gets a report.", Schema: schema}
	}
	x := New(tools)
	for _, test := range []struct {
		query       Query
		hits, bytes int
	}{
		{Query{Text: "report"}, defaultResults, rankedBytes},
		{Query{Text: "report", MaxResults: -1}, defaultResults, rankedBytes},
		{Query{Text: "report", MaxResults: 1 << 30}, mostResults, 16 << 10},
		{Query{Text: strings.Repeat("reprot xyzzy ", 1<<18)}, defaultResults, rankedBytes},
		{Query{Text: strings.Repeat("z", 1<<20)}, 0, rankedBytes},
		{Query{Text: "server0"}, mostResults, namesBytes},
		{Query{Text: "zzz", Server: "server0"}, 0, rankedBytes},
		{Query{Text: "select:" + repeat(1000, "get_report_%d,get_report_%d")}, 26, selectionBytes},
		{Query{Text: "select:" + repeat(1000, "get_report_%[1]d")}, 35, selectionBytes + 200},
	} {
		answer := x.Search(test.query)
		checkFormat(t, answer)
		if len(answer.Hits) != test.hits || len(answer.Text) > test.bytes {
			t.Errorf("%.40q: got %d hits in %d bytes, want %d in at most %d", test.query.Text, len(answer.Hits), len(answer.Text), test.hits, test.bytes)
		}
	}
}

func TestFormatHoldsForAnyText(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	piece := rapid.SampledFrom([]string{
		"get", "File", "s", " ", "\n", "\r", "\t", "#", `"`, `\`, "—", " — ", ",", ".", "/", "'", "\x1b", "\u0085", "\u2028", "\u202e", "猫", "é", "İ", "1",
	})
	text := rapid.Map(rapid.SliceOfN(piece, 0, 8), func(pieces []string) string { return strings.Join(pieces, "") })
	tool := rapid.Custom(func(t *rapid.T) Tool {
		word := quote(text.Draw(t, "word"))
		schema := `{"required":[W],"properties":{W:{"type":W,"description":W,"pattern":W,"default":W},"b":{"enum":[W]},"c":{"$ref":W}}}`
		name := text.Draw(t, "name")
		return Tool{
			Server: text.Draw(t, "server"), Name: name, Call: name, Description: text.Draw(t, "description"),
			Schema: strings.ReplaceAll(schema, "W", word),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		tools := rapid.SliceOfN(tool, 1, 20).Draw(t, "tools")
		x := New(tools)
		for _, tool := range tools {
			for _, query := range []string{tool.Name, tool.Server, tool.Description, "select:" + tool.Name} {
				checkFormat(t, x.Search(Query{Text: query}))
				checkFormat(t, x.Search(Query{Text: query, Server: tool.Server}))
			}
		}
	})
}
