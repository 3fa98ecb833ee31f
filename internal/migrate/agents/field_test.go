package agents

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbudget/internal/documents"
	"mcpbudget/internal/frontmatter"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	_ = flag.Set("rapid.checks", "25")
	m.Run()
}

func TestDeclareKeepsTheShape(t *testing.T) {
	for before, want := range map[string]string{
		"":                                    "mcp: {required: [x], optional: [\"@o\"]}\n",
		"mcp:\n":                              "mcp: {required: [x], optional: [\"@o\"]}\n",
		"mcp: [a] # mine\n":                   "mcp: [a, x] # mine\n",
		"mcp: a, b\n":                         "mcp: [a, b, x]\n",
		"mcp:\n  - a\n":                       "mcp:\n  - a\n  - x\n",
		"mcp: {optional: [a]}\n":              "mcp: {optional: [a, \"@o\"], required: [x]}\n",
		"mcp:\n  required:\n  - a\n":          "mcp:\n  required:\n  - a\n  - x\n  optional: [\"@o\"]\n",
		"mcp:\n  required:\n  optional: []\n": "mcp:\n  required: [x]\n  optional: [\"@o\"]\n",
		"mcp: {talk: [a], code: [b]}\n":       "mcp: {talk: [a], code: [b], optional: [\"@o\"], other: [x]}\n",
	} {
		got, _ := declare(frontmatter.Parse("---\n"+before+"---\n"), []documents.Declaration{{Name: "x"}, {Name: "@o", Optional: true}})
		if got.Source != "---\n"+want+"---\n" {
			t.Errorf("%q: got %q, want %q", before, got.Source, want)
		}
	}
}

func TestEditsOfFrontmatterAreUndoneToTheByte(t *testing.T) {
	names := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"db", "a.b", "@x/y", "true", "a: b", "x---y", "メモ"}), 1, 3, rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			lines := []string{
				rapid.SampledFrom([]string{"", "mcp:\n", "mcp: [z]\n", "mcp: z # c\n", "mcp:\n- z\n", "mcp:\n\toptional: [z]\n", "mcp: {g: [z]}\n"}).Draw(t, "mcp"),
				rapid.SampledFrom([]string{"", "mcpServers:\n", "mcpServers: ~\n", "mcpServers: []\n", "mcpServers: [z,] # c\n",
					"mcpServers:\n- z\n# c\n- y:\n    command: |\n      run\n\n"}).Draw(t, "items"),
				rapid.SampledFrom([]string{"description: Use when: x\n", "description: |+\n  text\n\n", "# comment\n"}).Draw(t, "other"),
			}
			source := "---\n" + strings.Join(rapid.Permutation(lines).Draw(t, "order"), "") + "---\nmcp: [body]"
			if rapid.Bool().Draw(t, "windows") {
				source = "\ufeff" + strings.ReplaceAll(source, "\n", "\r\n")
			}
			original, servers, agent := frontmatter.Parse(source), names.Draw(t, "servers"), &documents.Document{Front: frontmatter.Parse("")}
			var added []documents.Declaration
			for _, name := range servers {
				added = append(added, documents.Declaration{Name: name})
			}
			front, written := declare(original, added)
			for _, name := range servers {
				args := []string{"proxy", "--name", name, "--config", "x.lazy.json", "--server", name}
				front = markItems(agent, appendItem(front, name, "mcpbudget", frontmatter.FlowList(args, frontmatter.Quoted)))
			}
			if len(written) != len(servers) || len(documents.Items(front)) != len(servers) || front.Flaw != nil {
				t.Fatalf("not all of %q were written: %q", servers, front.Source)
			}
			for _, name := range servers {
				front = markItems(agent, removeItem(front, name))
			}
			ours := func(name string) bool { return slices.Contains(servers, name) }
			front, _ = undeclare(front, original, ours, ours)
			if front.Source != source {
				t.Fatalf("got %q, want %q", front.Source, source)
			}
		}
	})
}
