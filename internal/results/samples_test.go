package results

import (
	"crypto/sha256"
	"encoding/base64"
	"flag"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/wire"
	"mcpbudget/tokencount"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	_ = flag.Set("rapid.checks", "40")
	m.Run()
}

func repeat(count int, separator string, item func(n int) string) string {
	items := make([]string, count)
	for n := range items {
		items[n] = item(n)
	}
	return strings.Join(items, separator)
}

// order has numbers that decoding and encoding would change.
func order(n int) string {
	return fmt.Sprintf("  {\n    \"id\": \"A%04d\",\n    \"serial\": 90071992547409%05d,\n    \"total\": %d.10,\n"+
		"    \"state\": %q,\n    \"tags\": [{\"name\": \"tag%d\"}]\n  }", n, n, n, []string{"open", "paid", "late"}[n%3], n)
}

func section(n int) string {
	return fmt.Sprintf("  - region [ref=s%[1]d]:\n    - heading \"Part %[1]d\" [level=2] [ref=h%[1]d]\n    - table [ref=t%[1]d]:\n", n) +
		repeat(6, "", func(row int) string {
			return fmt.Sprintf("      - row [ref=r%[1]d_%[2]d]:\n        - cell \"item %[1]d/%[2]d\"\n        - button \"Remove\" [ref=b%[1]d_%[2]d]\n", n, row)
		})
}

var samples = map[string]string{
	"json":     "[\n" + repeat(300, ",\n", order) + "\n]",
	"minified": `{"count":300,"orders":[` + strings.Join(strings.Fields(repeat(300, ",", order)), "") + `],"next":"page2"}`,
	"fenced":   "Found [300] orders:\n```json\n[" + repeat(300, ",\n", order) + "]\n```\nAsk for page 2.",
	"cut off":  "[\n" + repeat(300, ",\n", order) + ",\n  {\n    \"id\":\n--- truncated",
	"ndjson":   repeat(400, "\n", func(n int) string { return fmt.Sprintf(`{"n":%d,"who":"caf\u00e9 <%d>"}`, n, n) }),
	"keyed":    "{" + repeat(400, ",", func(n int) string { return fmt.Sprintf(`"pkg.%d":{"version":"1.%d.0","dev":true}`, n, n) }) + "}",
	"diff": wire.Object("ok", "true", "diff", wire.Quote(repeat(200, "", func(n int) string {
		return fmt.Sprintf("diff --git a/f%[1]d b/f%[1]d\n-old line\n+new \"line\" %[1]d\n", n)
	}))),
	"csv": "id,name,note\r\n" + repeat(400, "\r\n", func(n int) string { return fmt.Sprintf("%d,user%d,\"first,\nsecond %d\"", n, n, n) }),
	"markdown": "# Report\n\n" + repeat(12, "\n", func(n int) string { return "Some words about the table." }) + "\n\n| Host | State |\n|---|---|\n" +
		repeat(400, "\n", func(n int) string { return fmt.Sprintf("| web-%d | up |", n) }),
	"aligned": "NAME      READY   STATUS\n" + repeat(400, "\n", func(n int) string { return fmt.Sprintf("pod-%03d   1/1     Running", n) }),
	"log": repeat(400, "", func(n int) string {
		return fmt.Sprintf("2026-01-02 10:00:%02d,123 ERROR job %d failed\n    at step%d (job.js:7)\n", n%60, n, n)
	}),
	"snapshot": "- main [ref=m]:\n" + repeat(60, "", section),
	"paragraphs": repeat(200, "\n\n", func(n int) string {
		return fmt.Sprintf("Title: Page %d\nAbout: things\nRank: 3\nURL: https://example.com/%d", n, n)
	}),
	"one line": repeat(900, "", func(n int) string { return fmt.Sprintf("function f%d(a){return a+%d};", n, n) }),
	"words":    strings.Repeat("one two and so on ", 900),
	"chinese": repeat(400, "", func(n int) string {
		return fmt.Sprintf("第%d号服务器已经启动，正在等待客户端的连接。", n)
	}),
	"base64": repeat(300, "", func(n int) string {
		sum := sha256.Sum256(fmt.Append(nil, n))
		return base64.StdEncoding.EncodeToString(sum[:30])
	}),
}

var counter = sync.OnceValue(func() *tokencount.Counter {
	c, _ := tokencount.New(tokencount.O200k)
	return c
})

func textResult(text string) string {
	return wire.Object("content", wire.Array([]string{wire.Object("type", `"text"`, "text", wire.Quote(text))}))
}

func newTestStore(t testing.TB) *Store {
	s := NewStore(t.TempDir())
	t.Cleanup(s.Close)
	return s
}

var idPattern = regexp.MustCompile(`\A.*read_result id=(\w+) `)

// A failer is a test of either package testing or rapid.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

// limited returns the preview of a result that must be over the limit, and its id.
func limited(t failer, s *Store, result string, limit int) (preview, id string) {
	t.Helper()
	got, err := s.Limit(result, limit, "read_result")
	preview = gjson.Get(got, "content.0.text").Str
	found := idPattern.FindStringSubmatch(preview)
	if err != nil || found == nil {
		t.Fatalf("no id in the first line of %.200q: %v", got, err)
	}
	return preview, found[1]
}

// arguments takes keys and strings in turn.
func arguments(id string, pairs ...string) string {
	members := []string{"id", wire.Quote(id)}
	for at := 0; at < len(pairs); at += 2 {
		members = append(members, pairs[at], wire.Quote(pairs[at+1]))
	}
	return wire.Object(members...)
}

func read(t failer, s *Store, id string, pairs ...string) string {
	t.Helper()
	answer, err := s.Read(arguments(id, pairs...))
	if err != nil {
		t.Fatalf("reading %q: %v", pairs, err)
	}
	return answer
}

// readAll follows the offsets in the answers' first lines, and returns the answers.
func readAll(t failer, s *Store, id string, pairs ...string) (answers []string) {
	t.Helper()
	for offset, more := "0", true; more; {
		answer := read(t, s, id, append(pairs, "offset", offset)...)
		answers = append(answers, answer)
		_, offset, more = strings.Cut(strings.TrimSpace(firstLine(answer)), "repeat with offset=")
	}
	return answers
}

func body(answer string) string { return answer[len(firstLine(answer)):] }

func wantAll(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
