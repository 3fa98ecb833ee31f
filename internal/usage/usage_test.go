package usage

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"mcpbudget/internal/wire"
)

const (
	recent = "2020-03-10T09:00:00.000Z"
	old    = "2020-01-10T09:00:00.000Z"
)

var since = time.Date(2020, 3, 1, 0, 0, 0, 0, time.UTC)

// call and result write lines with their keys in Claude Code's order.
func call(uuid, when, name, input string) string {
	return fmt.Sprintf(`{"isSidechain":false,"message":{"type":"message","role":"assistant","content":[`+
		`{"type":"tool_use","id":"toolu_1","name":%q,"input":%s}]},"type":"assistant","uuid":%q,"timestamp":%q,"cwd":"/shop"}`+"\n",
		name, input, uuid, when)
}

func result(content string) string {
	return fmt.Sprintf(`{"type":"user","message":{"role":"user","content":[{"tool_use_id":"toolu_1","type":"tool_result",`+
		`"content":%s}]},"timestamp":%q,"toolUseResult":%[1]s,"cwd":"/shop/src"}`+"\n", content, recent)
}

func write(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestScan(t *testing.T) {
	const name = "mcp__forge__get"
	get := Call{Dir: "/shop", Name: name}
	oneCall := call("a", recent, name, "{}")
	oneSession := map[string]int{"/shop": 1}
	long := strings.Repeat(`word \"quoted\" \\`, 100_000)
	size := int64(len(long))

	tests := map[string]struct {
		files map[string]string
		want  History
	}{
		"a result is text, in a string or in blocks": {
			map[string]string{"p/s.jsonl": oneCall + result(`"12345"`) + call("b", recent, name, "{}") +
				result(`[{"type":"text","text":"123"},{"type":"image","source":{"data":"AAAA"}},{"type":"text","text":"45"}]`)},
			History{Calls: map[Call]Tally{get: {Calls: 2, ResultBytes: 10, LargestBytes: 5}}, Sessions: oneSession},
		},
		"a call that the proxy held back counts once": {
			map[string]string{"p/s.jsonl": oneCall + result(`"`+wire.NotRun+`read its definition"`) + call("b", recent, name, "{}") + result(`"123"`)},
			History{Calls: map[Call]Tally{get: {Calls: 1, ResultBytes: 3, LargestBytes: 3}}, Sessions: oneSession},
		},
		"a meta-tool has a target": {
			map[string]string{"p/s.jsonl": call("a", recent, "mcp__hub__use_tool", `{"arguments":{"tool_name":"no"},"tool_name":"forge/get"}`)},
			History{Calls: map[Call]Tally{{"/shop", "mcp__hub__use_tool", "forge/get"}: {Calls: 1}}, Sessions: oneSession},
		},
		"built-in tools and names in text are not calls": {
			map[string]string{"p/s.jsonl": call("a", recent, "Bash", `{"name":"mcp__forge__get"}`) + result(`"mcp__forge__get"`)},
			History{Calls: map[Call]Tally{}, Sessions: oneSession},
		},
		"a subagent adds calls and no session": {
			map[string]string{"p/s/subagents/agent-1.jsonl": strings.Replace(oneCall, "false", "true", 1)},
			History{Calls: map[Call]Tally{get: {Calls: 1}}, Sessions: map[string]int{}},
		},
		"a fork's copies count once": {
			map[string]string{"p/s.jsonl": oneCall + result(`"123"`), "p/fork.jsonl": oneCall + result(`"123"`) + call("b", recent, name, "{}")},
			History{Calls: map[Call]Tally{get: {Calls: 2, ResultBytes: 3, LargestBytes: 3}}, Sessions: map[string]int{"/shop": 2}},
		},
		"old lines and saved results are left out": {
			map[string]string{"p/s.jsonl": call("a", old, name, "{}"), "p/s/tool-results/saved.jsonl": oneCall},
			History{Calls: map[Call]Tally{}, Sessions: map[string]int{}},
		},
		"cut-off and unknown lines are counted": {
			map[string]string{"p/s.jsonl": oneCall[:90] + "\n[1]\n\x00\n\n" + `{"type":"novel"}` + "\n" + `{"type":"assistant"}` + "\n" +
				`{"type":"attachment"}` + "\n" + oneCall + oneCall[:len(oneCall)-2]},
			History{Calls: map[Call]Tally{get: {Calls: 1}}, Sessions: oneSession, SkippedLines: 6},
		},
		"a byte-order mark and CRLF change nothing": {
			map[string]string{"p/s.jsonl": "\ufeff" + strings.ReplaceAll(oneCall+result(`"123"`), "\n", "\r\n")},
			History{Calls: map[Call]Tally{get: {Calls: 1, ResultBytes: 3, LargestBytes: 3}}, Sessions: oneSession},
		},
		"lines longer than the buffer are read": {
			map[string]string{"p/s.jsonl": call("a", recent, name, `{"body":"`+long+`"}`) + result(`"`+long+`"`)},
			History{Calls: map[Call]Tally{get: {Calls: 1, ResultBytes: size, LargestBytes: size, Large: 1, LargeBytes: size}}, Sessions: oneSession},
		},
		"a long line that is cut off, or too dense to abridge, costs only itself": {
			map[string]string{"p/s.jsonl": result(`"` + long + `"`)[:len(long)] + "\n" + result("["+strings.Repeat("1,", maxAbridged/2)+"1]") + oneCall},
			History{Calls: map[Call]Tally{get: {Calls: 1}}, Sessions: oneSession, SkippedLines: 2},
		},
	}
	for claim, test := range tests {
		t.Run(claim, func(t *testing.T) {
			got, err := Scan(t.Context(), write(t, test.files), since, "/else/where")
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, *got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestScanWithoutTranscripts(t *testing.T) {
	got, err := Scan(t.Context(), filepath.Join(t.TempDir(), "missing"), since, "/else/where")
	if err != nil || len(got.Sessions)+got.Unreadable != 0 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestScanEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Scan(ctx, write(t, map[string]string{"s.jsonl": "{}"}), since, "/else/where"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAbridgingKeepsEverySizeWhereverTheLineIsSplit(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	piece := rapid.StringOfN(rapid.RuneFrom([]rune("a\"\\\né")), 0, 8, -1)
	rapid.Check(t, func(t *rapid.T) {
		var texts []string
		for range 4 {
			texts = append(texts, strings.Repeat(piece.Draw(t, "piece"), rapid.IntRange(0, 600).Draw(t, "times")))
		}
		line, _ := json.Marshal(texts)
		var a abridger
		for rest, step := line, rapid.IntRange(1, 50).Draw(t, "step"); len(rest) > 0; rest = rest[min(step, len(rest)):] {
			a.write(rest[:min(step, len(rest))])
		}
		if !gjson.ValidBytes(a.line) {
			t.Fatalf("invalid: %s", a.line)
		}
		abridged := gjson.ParseBytes(a.line).Array()
		for i, whole := range gjson.ParseBytes(line).Array() {
			if textSize(abridged[i]) != textSize(whole) || len(abridged[i].Raw) > maxString+len(`""`) {
				t.Fatalf("string %d of %d bytes became %s", i, textSize(whole), abridged[i].Raw)
			}
		}
	})
}

func TestParseSince(t *testing.T) {
	const malformed, future = "use a period such as 30d, 2w or 36h, or a date such as 2026-12-01", "it must lie in the past"
	now := time.Date(2020, 3, 31, 12, 0, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"30d":                  "2020-03-01T12:00:00+01:00",
		"2w":                   "2020-03-17T12:00:00+01:00",
		"36h":                  "2020-03-30T00:00:00+01:00",
		"2020-02-01":           "2020-02-01T00:00:00+01:00",
		"2020-02-01T08:00:00Z": "2020-02-01T08:00:00Z",
		"30":                   malformed,
		"d":                    malformed,
		"-3d":                  future,
		"2021-01-01":           future,
	} {
		moment, err := ParseSince(text, now)
		got := moment.Format(time.RFC3339)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestScanFollowsAMovedProject(t *testing.T) {
	line := `{"type":"assistant","timestamp":"` + since.Format(time.RFC3339) + `","cwd":"/old","message":{}}`
	got, err := Scan(t.Context(), write(t, map[string]string{"-new-my-shop/s.jsonl": line, "-old/s.jsonl": line}), since, "/new/my.shop")
	if diff := cmp.Diff(map[string]int{"/new/my.shop": 1, "/old": 1}, got.Sessions); err != nil || diff != "" {
		t.Error(err, diff)
	}
}
