package frontmatter

import (
	"fmt"
	"strings"
	"testing"
)

func show(v Value) string {
	var parts []string
	for _, item := range v.Items {
		if v.Kind == Map {
			parts = append(parts, item.Key+"="+show(item))
		} else {
			parts = append(parts, show(item))
		}
	}
	return map[Kind]string{
		Absent: "absent", Empty: "empty", Scalar: v.Text, Raw: "raw " + v.Text,
		List: "[" + strings.Join(parts, "|") + "]", Map: "{" + strings.Join(parts, "|") + "}",
	}[v.Kind]
}

func TestGet(t *testing.T) {
	for source, want := range map[string]string{
		"---\nk: a, b\n---\n":                                "a, b",
		"\ufeff---  \r\nk: a # note\r\n---":                  "a",
		"---\nk: Use when: x\n---\n":                         "Use when: x",
		"---\nk: a\nk: b\n---\n":                             "b",
		"---\n\"k\" : 'it''s'\n---\n":                        "it's",
		"---\nk:\n\t- a\n# note\n\t- b\nz: c\n---\n":         "[a|b]",
		"---\nk:\n- a\n- b: [c]\n---\n":                      "[a|{b=[c]}]",
		"---\nk: [\n  a,\n  b\n]\n---\n":                     "[a|b]",
		"---\nk: >-\n  a\n  b\n---\n":                        "a b",
		"---\nk:\n---\n":                                     "empty",
		"---\nk: *.ts\n---\n":                                "raw *.ts",
		"---\nk: &x [a]\n---\n":                              "raw &x [a]",
		"---\nd: x:\n\n<e>\nu: \"y\" z\n</e>\nk: a\n---\n":   "a",
		"---\nz: a\n---\nk: body\n":                          "absent",
		"# Title\n\n---\nk: a\n---\n":                        "absent",
		"---\nk: " + strings.Repeat("[", 20_000) + "\n---\n": "raw " + strings.Repeat("[", 20_000),
	} {
		if got := show(Parse(source).Get("k")); got != want {
			t.Errorf("%.60q: got %.60q, want %.60q", source, got, want)
		}
	}
}

func TestFlaws(t *testing.T) {
	for source, want := range map[string]string{
		"---\na: b\n  # c\n---\n---\n": "",
		"no frontmatter":               "",
		"---\na: b\n":                  "1: the frontmatter is never closed",
		"---":                          "1: the frontmatter is never closed",
		"\n---\na: b\n---\n":           "1: there is blank space before the opening ---",
		"---\na: b --- c\n---\n":       "2: Claude Code ends the frontmatter at the --- in this line",
		"---\na: b\nspilled\n---\n":    "3: this line is neither a key nor an indented part of a value",
		"---\n  a: b\n---\n":           "2: this line is neither a key nor an indented part of a value",
	} {
		got := ""
		if flaw := Parse(source).Flaw; flaw != nil {
			got = fmt.Sprintf("%d: %s", flaw.Line, flaw.Problem)
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", source, got, want)
		}
	}
}

func TestRejected(t *testing.T) {
	for field, want := range map[string]bool{
		"d: Use when: x":       false,
		"d: `code` first":      false,
		"d: [a] [b]":           false,
		`d: "a" and "b"`:       true,
		"d: Use when: x\n  or": true,
	} {
		if _, got := Parse("---\n" + field + "\n---\n").Rejected(); got != want {
			t.Errorf("%q: got %v, want %v", field, got, want)
		}
	}
}

func TestAppend(t *testing.T) {
	for before, want := range map[string]string{
		"k: [é, 'b]']  # c]\n":                  "k: [é, 'b]', new]  # c]\n",
		"k: [ ]\n":                              "k: [new ]\n",
		"k: [\n  a, # c\n]\n":                   "k: [\n  a, new, # c\n]\n",
		"k:\n\t- a # c\n\n# d\nz:\n":            "k:\n\t- a # c\n\t- new\n\n# d\nz:\n",
		"k:\n- a:\n    b: [c,\n     d\n    ]\n": "k:\n- a:\n    b: [c,\n     d\n    ]\n- new\n",
		"k: # c\n":                              "k: # c\n  - new\n",
	} {
		doc := Parse("---\n" + before + "---\n")
		if got := doc.Append(doc.Get("k"), Inline("new")).Source; got != "---\n"+want+"---\n" {
			t.Errorf("%q: got %q, want %q", before, got, want)
		}
	}
}
