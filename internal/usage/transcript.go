package usage

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/maphash"
	"io"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/wire"
)

// maxName is longer than any name that Claude Code lets a tool have.
const maxName = 256

// A transcript is the state of reading one file. It keeps only clones of strings, so that no line stays in memory.
type transcript struct {
	*scan
	found History
	// dir is the first working folder. Later lines follow the shell wherever it goes.
	dir      string
	answered bool
	// waiting holds the calls that have no result yet, by id.
	waiting map[string]Call
}

func (s *scan) read(ctx context.Context, path string, lines *lineReader) History {
	file, err := os.Open(path)
	if err != nil {
		return History{Unreadable: 1}
	}
	defer file.Close()
	t := transcript{scan: s, found: History{Calls: map[Call]Tally{}}, waiting: map[string]Call{}}
	if strings.HasPrefix(path, s.filed) {
		t.dir = s.project
	}
	lines.reset(file)
	for err == nil && ctx.Err() == nil {
		var line []byte
		line, err = lines.next()
		if len(line) > 0 && !t.take(line) {
			t.found.SkippedLines++
		}
	}
	if !errors.Is(err, io.EOF) {
		t.found.Unreadable++
	}
	if t.answered {
		t.found.Sessions = map[string]int{t.dir: 1}
	}
	return t.found
}

// A record holds the fields of a line that matter here.
type record struct {
	kind, uuid, cwd, timestamp string
	bySubagent                 bool
	message                    gjson.Result
}

func parseRecord(line []byte) (r record) {
	gjson.ParseBytes(line).ForEach(func(key, value gjson.Result) bool {
		switch key.Str {
		case "type":
			r.kind = value.Str
			return r.kind == "user" || r.kind == "assistant"
		case "uuid":
			r.uuid = value.Str
		case "cwd":
			r.cwd = value.Str
		case "timestamp":
			r.timestamp = value.Str
		case "isSidechain":
			r.bySubagent = value.Bool()
		case "message":
			r.message = value
		}
		return true
	})
	return r
}

// take reports whether it understood the line.
func (t *transcript) take(line []byte) bool {
	if !gjson.ValidBytes(line) {
		return false
	}
	r := parseRecord(line)
	if r.kind != "user" && r.kind != "assistant" {
		return isBookkeeping(r.kind)
	}
	when, err := time.Parse(time.RFC3339, r.timestamp)
	if err != nil || !r.message.IsObject() {
		return false
	}
	if t.dir == "" {
		t.dir = strings.Clone(r.cwd)
	}
	if when.Before(t.since) {
		return true
	}
	t.takeRuns(r)
	switch {
	case r.kind == "assistant":
		t.answered = t.answered || !r.bySubagent
		if strings.Contains(r.message.Raw, `"mcp__`) {
			eachBlock(r.message.Get("content"), "tool_use", func(block gjson.Result) { t.takeCall(r.uuid, block) })
		}
	case len(t.waiting) > 0:
		eachBlock(r.message.Get("content"), "tool_result", t.takeResult)
	}
	return true
}

// isBookkeeping reports whether lines of this kind are known to hold no call of their own.
func isBookkeeping(kind string) bool {
	switch kind {
	case "attachment", "system", "summary", "progress", "file-history-snapshot", "queue-operation", "last-prompt",
		"custom-title", "ai-title", "mode", "permission-mode", "tools-used", "call-started", "cost-state", "atis-latch":
		return true
	}
	return strings.HasPrefix(kind, "api-request")
}

func eachBlock(content gjson.Result, kind string, take func(block gjson.Result)) {
	content.ForEach(func(_, block gjson.Result) bool {
		if block.IsObject() && block.Get("type").Str == kind {
			take(block)
		}
		return true
	})
}

func (t *transcript) takeCall(uuid string, block gjson.Result) {
	name, id := block.Get("name").Str, block.Get("id").Str
	if !strings.HasPrefix(name, "mcp__") || len(name) > maxName || t.isCopy(uuid, id) {
		return
	}
	call := Call{Dir: t.dir, Name: strings.Clone(name)}
	if target := block.Get("input.tool_name").Str; len(target) <= maxName {
		call.Target = strings.Clone(target)
	}
	t.count(call, Tally{Calls: 1})
	if len(t.waiting) == maxWaiting {
		clear(t.waiting)
	}
	t.waiting[strings.Clone(id)] = call
}

// maxWaiting is far more calls than run at once. It is reached only by calls that were never answered.
const maxWaiting = 10_000

func (t *transcript) takeResult(block gjson.Result) {
	id := block.Get("tool_use_id").Str
	call, ok := t.waiting[id]
	if !ok {
		return
	}
	delete(t.waiting, id)
	var tally Tally
	heldBack := false
	add := func(text gjson.Result) {
		heldBack = heldBack || strings.HasPrefix(strings.TrimPrefix(text.Str, "Error: "), wire.NotRun)
		size, saved := t.savedSize(text.Str)
		if saved {
			tally.Saved = 1
		} else {
			size = textSize(text)
		}
		tally.ResultBytes += size
	}
	if content := block.Get("content"); content.IsArray() {
		eachBlock(content, "text", func(part gjson.Result) { add(part.Get("text")) })
	} else {
		add(content)
	}
	if heldBack {
		t.count(call, Tally{Calls: -1}) // The model repeats such a call, and that is the one to count.
		return
	}
	tally.LargestBytes = tally.ResultBytes
	if tokensIn(tally.ResultBytes) > LargeResult && (tally.Saved > 0 || !block.Get("is_error").Bool()) {
		tally.Large, tally.LargeBytes = 1, tally.ResultBytes
	}
	t.count(call, tally)
}

func (t *transcript) count(call Call, tally Tally) {
	tally.Add(t.found.Calls[call])
	t.found.Calls[call] = tally
}

// isCopy reports whether a call was met before. A resumed or forked session repeats its parent's lines, uuid and all.
func (s *scan) isCopy(uuid, id string) bool {
	if uuid == "" {
		return false
	}
	var key fingerprint
	binary.LittleEndian.PutUint64(key[:], maphash.Comparable(s.seed, [2]string{uuid, id}))
	s.mu.Lock()
	defer s.mu.Unlock()
	copied := s.seen[key]
	s.seen[key] = true
	return copied
}
