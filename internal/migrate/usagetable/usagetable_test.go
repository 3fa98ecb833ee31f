package usagetable

import (
	"flag"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/documents"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	_ = flag.Set("rapid.checks", "25")
	m.Run()
}

func TestATableIsTakenOutToTheByte(t *testing.T) {
	pieces := rapid.SliceOfN(rapid.SampledFrom([]string{"\n", "\r\n", "text", " ", "\ufeff", documents.TableBegin}), 0, 5)
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			guide := strings.Join(pieces.Draw(t, "guide"), "")
			written := withTable(withTable([]byte(guide), map[string]string{"a": "one"}), map[string]string{"b": "two"})
			if !strings.HasPrefix(string(written), guide) || !strings.Contains(string(written), "two") || strings.Contains(string(written), "one") {
				t.Fatalf("%q became %q", guide, written)
			}
			if undone := withTable(written, nil); undone == nil || string(undone) != guide {
				t.Fatalf("%q became %q and then %q", guide, written, undone)
			}
		}
	})
}

func TestAServersWordsGoInAsOnePlainLine(t *testing.T) {
	for instructions, want := range map[string]string{
		"# Wiki\n\nFinds **pages**. Always use it.":                       "Finds pages",
		"a | b " + documents.TableEnd + " @~/.ssh/id [x](https://e.test)": "a b -- mcpbudget end -- /.ssh/id",
		"\x1b[31mred\u202e `run`":                                         "31mred run",
		strings.Repeat("word ", 1000):                                     strings.Repeat("word ", 19) + "word…",
		"":                                                                "get_page, a b",
	} {
		offered := &catalog.Catalog{Instructions: instructions, Tools: []catalog.Tool{{Name: "get_page"}, {Name: "a\n|b"}}}
		if got := purposeOf(&clients.Server{}, offered); got != want {
			t.Errorf("%.40q: got %q, want %q", instructions, got, want)
		}
	}
}
