package prompt

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

// memory is Files for tests. Its paths start at the top of the disk.
type memory fstest.MapFS

func key(path string) string { return strings.TrimPrefix(filepath.ToSlash(path), "/") }

func (m memory) Content(path string) ([]byte, error) {
	content, err := fstest.MapFS(m).ReadFile(key(path))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return content, err
}

func (m memory) Names(dir string) (files, folders []string) {
	entries, _ := fstest.MapFS(m).ReadDir(key(dir))
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, entry.Name())
		} else {
			files = append(files, entry.Name())
		}
	}
	return files, folders
}

func (memory) RealPath(path string) string { return path }

var root, home = filepath.FromSlash("/p"), filepath.FromSlash("/h")

// builderOf takes each file's path from the project's top, and then its text.
func builderOf(files ...string) *Builder {
	disk := memory{}
	for i := 0; i < len(files); i += 2 {
		disk[key(filepath.Join(root, files[i]))] = &fstest.MapFile{Data: []byte(files[i+1])}
	}
	return NewBuilder(Site{Files: disk, Root: root, Folders: []string{root}, Home: home})
}

func (b *Builder) addGuide(style Style) { b.AddText(Guide, filepath.Join(root, "G.md"), style) }

func (b *Builder) summary() []string {
	var lines []string
	for _, part := range b.Parts {
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s", part.Kind, part.Name, part.Note)))
	}
	for _, flaw := range b.Flaws {
		lines = append(lines, fmt.Sprintf("%s:%d %s", b.nameOf(flaw.File), flaw.Line, flaw.Problem))
	}
	return lines
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

var following = Style{Imports: Imports{Find: MarkdownImports, Depth: 2}}

func TestFindingImports(t *testing.T) {
	for text, want := range map[string][2]string{
		"@a.md and @./b.md#part, then @c.md.":     {"a.md ./b.md c.md", "a.md ./b.md#part, c.md."},
		"**@a.md** [@b.md](x) (@c.md) me@d.md @":  {"a.md b.md", ""},
		"`@a.md` ``x ` @b.md`` ` @c.md":           {"c.md", "c.md"},
		"````\n```\n@a.md\n````\n@b.md":           {"b.md", "b.md"},
		"text\n\n    @a.md\n\n- x\n\n    @b.md\n": {"b.md", "a.md b.md"},
		`@my\ notes.md @~/own.md @#1`:             {"my notes.md ~/own.md", `my\`},
	} {
		var got [2]string
		for i, find := range []func(string) []Import{MarkdownImports, WordImports} {
			for _, found := range find(text) {
				got[i] = strings.TrimSpace(got[i] + " " + found.Target)
			}
		}
		expect(t, got, want)
	}
}

func TestABadImportLeavesTheRestCounted(t *testing.T) {
	b := builderOf("G.md", "@gone.md @types/node @someone @v1.2 @docs @~/own.md\n@logo.png\n@docs/a.md @docs/a.md",
		"logo.png", "PNG\x00", "docs/a.md", "@../G.md\n@b.md", "docs/b.md", "@c.md", "docs/c.md", "too deep")
	b.addGuide(following)
	expect(t, b.summary(), []string{
		"guide G.md", "guide docs/a.md imported by G.md", "guide docs/b.md imported by docs/a.md",
		"G.md:1 @gone.md names no file",
		"G.md:2 @logo.png is not counted: it is not text",
		"docs/a.md:1 @../G.md is a loop: that file is already being imported",
		"docs/b.md:1 @c.md is not loaded, since the client follows only 2 imports in a row",
	})
}

func TestImportsInPlaceAreBounded(t *testing.T) {
	b := builderOf("G.md", strings.Repeat("@a.md ", 100), "a.md", strings.Repeat("@b.md ", 100), "b.md", strings.Repeat("@c.md ", 100), "c.md", "end")
	b.addGuide(Style{Imports: Imports{Find: WordImports, Depth: 5, InPlace: func(string, string, bool) string { return "" }}})
	expect(t, len(b.Parts), 1+maxImports)
	expect(t, b.Incomplete(), true)
}

func TestImportedMarkdownInUTF16LeavesTheTotalUnknown(t *testing.T) {
	b := builderOf("G.md", "@a.md", "a.md", "\xff\xfea\x00")
	b.addGuide(following)
	expect(t, b.Incomplete(), true)
}

func TestImportedBytesAreBounded(t *testing.T) {
	b := builderOf("G.md", strings.Repeat("@a.md ", 100), "a.md", strings.Repeat("x", maxImported/8))
	b.addGuide(Style{Imports: Imports{Find: WordImports, Depth: 5, InPlace: func(string, string, bool) string { return "" }}})
	expect(t, len(b.Parts), 1+9)
	expect(t, b.Incomplete(), true)
}

func TestABrokenImportQuotesNoCredential(t *testing.T) {
	b := builderOf("G.md", "@.env @https://me:hunter2@example.invalid/a.md\n@api/a.json?token=hunter2hunter2.md", ".env", "PASSWORD= @hunter2/x.y")
	b.addGuide(following)
	expect(t, b.summary(), []string{"guide G.md", "guide .env imported by G.md", "G.md:2 @api/a.json?token=*** names no file"})
}

func TestAPortablePromptHoldsNothingOfTheMachine(t *testing.T) {
	b := builderOf("G.md", "@~/own.md @../outside.md @/p/a.md @../p/a.md", "../h/own.md", "own", "../outside.md", "outside", "a.md", "a")
	b.Portable = true
	style := following
	style.Label = func(path, _ string) string { return path }
	b.addGuide(style)
	expect(t, len(b.Parts), 1)
	expect(t, b.Parts[0].Text, portableRoot+"/G.md")
}

func TestCleaningKeepsLineNumbers(t *testing.T) {
	b := builderOf("G.md", "\ufeff---\r\na: b\r\n---\r\n<!-- one\r\ntwo -->kept <!-- too -->\r\n```\r\n<!-- code -->\r\n```\r\n<!-- open")
	b.addGuide(Style{Clean: func(text string) string { return WithoutComments(WithoutFrontmatter(text)) }})
	expect(t, b.Parts[0].Body, "\n\n\n\nkept <!-- too -->\n```\n<!-- code -->\n```\n<!-- open")
}

func TestLimitsOnOneFile(t *testing.T) {
	b := builderOf("G.md", "one\ntwo\nthree\n")
	b.addGuide(Style{Cut: func(text string) string { return Head(text, 2, 100) }, Limit: "2 lines"})
	expect(t, b.summary(), []string{"guide G.md cut at line 3", "G.md:3 the last 6 bytes of G.md never reach the model: the limit is 2 lines"})

	huge := strings.Repeat("x", maxCounted+400)
	b = builderOf("G.md", huge)
	b.addGuide(Style{SkipAbove: 4 << 20})
	expect(t, b.summary(), []string{"G.md:1 none of G.md is loaded: it is larger than 4 MB"})

	b = builderOf("G.md", huge)
	b.addGuide(Style{})
	expect(t, []int{len(b.Parts[0].Text), b.Parts[0].Extra}, []int{maxCounted, 100})
}

func TestSections(t *testing.T) {
	expect(t, Sections("# Top\n## A\n```\n## code\n```\n### A1\n## B\n#hash\n## C\n"), []Section{
		{"Top", 1, "# Top\n"}, {"A", 2, "## A\n```\n## code\n```\n### A1\n"}, {"B", 7, "## B\n#hash\n"}, {"C", 9, "## C\n"},
	})
}

func TestCaps(t *testing.T) {
	entries := []Entry{{Name: "a", File: "a", Description: "1234"}, {Name: "b", File: "b", Description: "123456"}, {Name: "c", File: "c", Description: "12"}}
	for _, test := range []struct {
		limit    int
		shortens bool
		want     string
	}{
		{16, false, "a1234 b123456 c12 "},
		{10, false, "a1234 b c12 [b] [] []"},
		{2, false, "a b c [a b c] [] []"},
		{12, true, "a123 b123 c12 [] [a b] []"},
		{3, true, "a b [a b] [] [c]"},
	} {
		b := builderOf()
		b.AddListing(Listing{
			Line: func(entry Entry, description string) string { return entry.Name + description },
			Cap:  &Cap{Limit: test.limit, Reserved: 1, Size: func(line string) int { return len(line) }, Shortens: test.shortens},
		}, entries)
		var got strings.Builder
		for _, part := range b.Parts {
			got.WriteString(part.Text + " ")
		}
		for _, overflow := range b.Overflows {
			fmt.Fprint(&got, overflow.Bare, overflow.Shortened, overflow.Omitted)
		}
		expect(t, got.String(), test.want)
	}
}

func TestRepeats(t *testing.T) {
	const rule, ruler = "Run the whole test suite before you push a branch.\n", "|----------------------|----------------------|\n"
	b := builderOf("G.md", "Short.\n"+ruler+rule+"@a.md", "a.md", "Short.\n"+ruler+"\n-  "+rule)
	b.addGuide(following)
	repeats := b.Repeats()
	if len(repeats) != 1 {
		t.Fatalf("got %v", repeats)
	}
	got := repeats[0]
	expect(t, fmt.Sprintf("%s:%d %s:%d %s", got.In.Name, got.Line, got.First.Name, got.FirstLine, got.Text), "a.md:4 G.md:3 -  "+rule)
}

func TestSources(t *testing.T) {
	sources := Sources{
		{Kind: Guide, Path: "G.md", Borrowed: true},
		{Kind: Guide, Path: "OLD.md", Unless: []string{"G.md"}},
		{Kind: Rule, Path: "rules"},
		{Kind: Rule, Path: "rules", Suffix: ".mdc", If: Is("always", "true", "")},
		{Kind: Skill, Path: "skills"},
		{Kind: Skill, Path: "~/skills"},
	}
	const skill = "---\ndescription: Does it.\n---\nThe body."
	b := builderOf("G.md", "guide", "OLD.md", "old", "rules/a.mdc", "a", "rules/b.mdc", "---\nalways: false\n---\nb", "rules/x/c.mdc", "---\nalways: true\n---\nc",
		"skills/s/SKILL.md", skill, "skills/manual/SKILL.md", "---\ndescription: x\ndisable-model-invocation: true\n---\n",
		"../h/skills/s/SKILL.md", skill, "../h/skills/own/SKILL.md", skill)
	sources.Load(b)
	expect(t, b.summary(), []string{"guide G.md", "rule rules/a.mdc", "rule rules/x/c.mdc", "skill s", "skill own"})
	expect(t, b.Parts[3].Text, "- s: Does it. (skills/s/SKILL.md)\n")
	expect(t, []bool{b.Estimate, sources.InUse(b)}, []bool{true, true})

	expect(t, sources.InUse(builderOf("G.md", "guide")), false)
}
