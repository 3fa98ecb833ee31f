package lockfile

import (
	"bytes"
	"testing"

	"mcpbudget/analyze/api"
)

// firstLock is in the first released format, which every later release must read.
const firstLock = `{
  "version": 1,
  "encoding": "o200k_base",
  "servers": [
    {
      "name": "a \"quoted\" name",
      "client": "cursor",
      "digest": "01",
      "mode": "direct",
      "estimate": 900
    },
    {
      "name": "clock",
      "client": "claude-code",
      "digest": "02",
      "mode": "direct",
      "tokens": 118,
      "current": {"loaded": 128, "deferred": 16, "view": "03"},
      "direct": {"loaded": 128, "deferred": 16, "view": "03"},
      "lazy": {"loaded": 162, "deferred": null, "view": "04"},
      "instructions": {"tokens": 9, "digest": "05"},
      "tools": [
        {"name": "get_time", "tokens": 50, "digest": "06", "readOnly": true},
        {"name": "set_time", "tokens": 68, "digest": "07", "destructive": true, "interactive": true}
      ]
    }
  ]
}
`

func TestLockIsWrittenAsItWasRead(t *testing.T) {
	for _, source := range [][]byte{[]byte(firstLock), bytes.ReplaceAll([]byte(firstLock), []byte("\n"), []byte("\r\n"))} {
		lock, err := Parse(source, "o200k_base")
		if err != nil {
			t.Fatal(err)
		}
		if got := lock.Encode(); !bytes.Equal(got, source) {
			t.Errorf("got:\n%s", got)
		}
	}
}

func TestNoCutOffLockIsRead(t *testing.T) {
	for end := range len(firstLock) - 1 {
		if _, err := Parse([]byte(firstLock[:end]), "o200k_base"); err == nil {
			t.Fatalf("the first %d bytes were read as a lock", end)
		}
	}
}

func TestAnEditedFigureHoldsForNoView(t *testing.T) {
	server := &Server{Current: CostAt("view", api.Figures{Loaded: 900})}
	if _, known := server.CostOf("view"); !known {
		t.Fatal("the recorded view is unknown")
	}
	server.Current.Loaded = 9
	if cost, known := server.CostOf("view"); known {
		t.Errorf("the view costs %d", cost.Loaded)
	}
}
