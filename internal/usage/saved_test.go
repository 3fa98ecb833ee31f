package usage

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mcpbudget/internal/jsondoc"
)

func TestASavedResultCountsAtItsTrueSize(t *testing.T) {
	dir := t.TempDir()
	saved, foreign := filepath.Join(dir, "p", "s", savedFolder, "r.txt"), filepath.Join(t.TempDir(), savedFolder, "r.txt")
	for _, path := range []string{saved, foreign} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, make([]byte, 64_000), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	preview := func(size, path string) string {
		return "<persisted-output>\nOutput too large (" + size + "). Full output saved to: " + path + "\n\nPreview (first 2KB):\n" + strings.Repeat("a\n", 1000)
	}
	refusal := func(path string) string {
		return "Error: result (199,995 characters across 9 lines) exceeds maximum allowed tokens. Output has been saved to " + path + ".\nFormat: Plain text"
	}
	large := func(size int64, saved int) Tally {
		return Tally{Calls: 1, ResultBytes: size, LargestBytes: size, Large: 1, LargeBytes: size, Saved: saved}
	}
	for name, test := range map[string]struct {
		text, more string
		want       Tally
	}{
		"a preview":          {preview("58.6KB", saved), "", large(64_000, 1)},
		"a refusal":          {refusal(saved), `,"is_error":true`, large(64_000, 1)},
		"a file that's gone": {preview("1.5MB", saved+"x"), "", large(3<<19, 1)},
		"a file elsewhere":   {refusal(foreign), "", large(199_995, 1)},
		"a very long line":   {preview("58.6KB", saved), `,"copy":"` + strings.Repeat("x", 2*bufferSize) + `"`, large(64_000, 1)},
		"a large result":     {strings.Repeat("x", 9000), "", large(9000, 0)},
		"a large error":      {strings.Repeat("x", 9000), `,"is_error":true`, Tally{Calls: 1, ResultBytes: 9000, LargestBytes: 9000}},
		"no notice":          {"Error: result (x)", "", Tally{Calls: 1, ResultBytes: 17, LargestBytes: 17}},
	} {
		const line = `{"type":%q,"timestamp":"2026-01-02T10:00:00Z","message":{"content":[%s]}}` + "\n"
		lines := fmt.Sprintf(line, "assistant", `{"type":"tool_use","id":"1","name":"mcp__a__b"}`) +
			fmt.Sprintf(line, "user", `{"type":"tool_result","tool_use_id":"1","content":`+jsondoc.String(test.text)+test.more+`}`)
		if err := os.WriteFile(filepath.Join(dir, "p", "s.jsonl"), []byte(lines), 0o600); err != nil {
			t.Fatal(err)
		}
		history, err := Scan(t.Context(), dir, time.Time{}, "project")
		if err != nil {
			t.Fatal(err)
		}
		if got := history.Calls[Call{Name: "mcp__a__b"}]; got != test.want {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}
