package results

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/wire"
)

func TestPreview(t *testing.T) {
	for name, want := range map[string][]string{
		"json":     {"a JSON array of 300 items", `[{"id":"A0000","serial":9007199254740900000,"total":0.10,`, "…300 items in all]"},
		"minified": {"a JSON object", `{"count":300,"orders":[{"id":"A0000"`, `…300 items in all],"next":"page2"}`},
		"fenced":   {"a JSON array of 300 items", "Found [300] orders:", "Ask for page 2."},
		"ndjson":   {"400 JSON values", `{"n":0,`},
		"keyed":    {`"pkg.0":{"version":"1.0.0","dev":true}`, "…400 keys in all}"},
		"csv":      {"a table of 400 rows", "id,name,note\r\n0,user0,"},
		"aligned":  {"a table of 400 rows", "NAME      READY"},
		"snapshot": {"- main [ref=m]:", "Outline of the rest:", `heading "Part 5"`},
		"log":      {"800 lines of text", "job 0 failed"},
		"one line": {"1 line of text", "function f0(a)", "…"},
	} {
		t.Run(name, func(t *testing.T) {
			preview, _ := limited(t, newTestStore(t), textResult(samples[name]), 1000)
			wantAll(t, preview, want...)
			if tokens := counter().Count(preview); tokens > 400 {
				t.Errorf("%d tokens", tokens)
			}
		})
	}
}

func TestResultsThatAreLeftAlone(t *testing.T) {
	image := `{"type":"image","mimeType":"image/png","data":"` + samples["base64"] + `"}`
	justUnder := samples["log"][:fit(samples["log"], 990)]
	for name, result := range map[string]string{
		"under the limit": `{ "content" : [{"type":"text","text":"caf\u00e9"}], "structuredContent":{"n":15000.0} }`,
		"just under":      wire.Set(textResult(justUnder), "structuredContent", wire.Object("content", wire.Quote(justUnder))),
		"an error":        wire.Set(textResult(samples["log"]), "isError", "true"),
		"an image":        `{"content":[{"type":"text","text":"Here"},` + image + `]}`,
		"a task":          `{"task":{"taskId":"1","status":"working"}}`,
		"no object":       wire.Quote(samples["log"]),
	} {
		if got, err := newTestStore(t).Limit(result, 1000, "read_result"); got != result || err != nil {
			t.Errorf("%s became %.200s, %v", name, got, err)
		}
	}
}

func TestOnlyTheTextOfAResultIsReplaced(t *testing.T) {
	const image = `{"type":"image", "data":"AAAA"}`
	s, resource := newTestStore(t), wire.Object("uri", `"file:///log"`, "text", wire.Quote(samples["log"]))
	result := `{"_meta":{"n":1.0},"isError":false,"content":[{"type":"text","text":"first"},` + image + `,{"type":"resource","resource":` + resource + `}]}`
	got, _ := s.Limit(result, 1000, "read_result")
	wantAll(t, got, `{"_meta":{"n":1.0},"isError":false,`, image, `{"uri":"file:///log","text":"…"}`)
	_, id := limited(t, s, result, 1000)
	wantAll(t, read(t, s, id), "\nfirst\n2026-01-02")
}

func TestStructuredContentNeverHidesThePreviewAndIsNeverLost(t *testing.T) {
	const inline, ownID, dropped = "Its ", "has the id", ""
	for name, test := range map[string]struct{ text, structured, want string }{
		"the same JSON":  {strings.ReplaceAll(samples["minified"], ",", ", "), samples["minified"], dropped},
		"wrapped text":   {samples["log"], wire.Object("content", wire.Quote(samples["log"])), dropped},
		"wrapped JSON":   {samples["json"], wire.Object("result", samples["json"]), dropped},
		"no text":        {"", samples["minified"], dropped},
		"a short text":   {"Found 300", samples["minified"], inline + "text: Found 300\n"},
		"a short object": {samples["log"], `{"next":"abc"}`, inline + `structuredContent: {"next":"abc"}`},
		"both long":      {samples["log"], samples["minified"], ownID},
	} {
		t.Run(name, func(t *testing.T) {
			s, result := newTestStore(t), wire.Set(textResult(test.text), "structuredContent", test.structured)
			if got, _ := s.Limit(result, 1000, "read_result"); gjson.Get(got, "structuredContent").Exists() {
				t.Error("structuredContent is still there")
			}
			preview, _ := limited(t, s, result, 1000)
			wantAll(t, preview, test.want)
			if test.want == dropped && strings.Contains(preview, inline) {
				t.Errorf("the copy is mentioned:\n%s", preview)
			}
			if test.want == ownID {
				wantAll(t, read(t, s, regexp.MustCompile(`has the id (\w+)`).FindStringSubmatch(preview)[1], "path", "next"), "page2")
			}
		})
	}
}

func TestAPartOfJSONThatWasCutOffIsNotTakenForTheWhole(t *testing.T) {
	preview, _ := limited(t, newTestStore(t), textResult(`{"pages":[`+samples["json"]+`,[{"id":`), 1000)
	wantAll(t, preview, "lines of text")
}

func TestDeepJSONIsReadAsText(t *testing.T) {
	s := newTestStore(t)
	preview, id := limited(t, s, textResult(strings.Repeat("[", 200_000)+`"deep"`+strings.Repeat("]", 200_000)), 1000)
	wantAll(t, preview, "1 line of text")
	wantAll(t, read(t, s, id, "find", "deep"), `["deep"]`)
}

func TestAResultThatCannotBeKeptPassesWhole(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	small, closed := newTestStore(t), newTestStore(t)
	small.maxBytes = 100
	closed.Close()
	for name, s := range map[string]*Store{"no folder": NewStore(filepath.Join(file, "results")), "too large": small, "closed": closed} {
		result := textResult(samples["log"])
		if got, err := s.Limit(result, 1000, "read_result"); got != result || err == nil {
			t.Errorf("%s: got %.100s, %v", name, got, err)
		}
	}
}

func TestTheResultReadLongestAgoExpires(t *testing.T) {
	for name, bound := range map[string]func(*Store){
		"by count": func(s *Store) { s.maxKept = 2 },
		"by size":  func(s *Store) { s.maxBytes = len(samples["log"]) * 5 / 2 },
	} {
		s := newTestStore(t)
		bound(s)
		_, first := limited(t, s, textResult(samples["log"]), 1000)
		_, second := limited(t, s, textResult(samples["log"]), 1000)
		file := s.kept[1].file
		read(t, s, first)
		limited(t, s, textResult(samples["log"]), 1000)
		read(t, s, first)
		if _, err := s.Read(arguments(second)); !errors.Is(err, errExpired) {
			t.Errorf("%s: got %v", name, err)
		}
		if _, err := file.Stat(); err == nil {
			t.Errorf("%s: the expired file is still open", name)
		}
	}
}

func TestResultsArePrivateToTheirStore(t *testing.T) {
	s := newTestStore(t)
	other := NewStore(s.dir)
	defer other.Close()
	_, id := limited(t, s, textResult(samples["log"]), 1000)
	limited(t, other, textResult(samples["csv"]), 1000)
	if answer, err := other.Read(arguments(id)); err == nil {
		t.Errorf("another store answered %.100s", answer)
	}
	if runtime.GOOS != "windows" {
		info, _ := s.kept[0].file.Stat()
		if names, _ := os.ReadDir(s.dir); info.Mode().Perm() != 0o600 || len(names) > 0 {
			t.Errorf("the file has mode %v, and the folder has %v", info.Mode(), names)
		}
	}
	s.Close()
	other.Close()
	if names, _ := os.ReadDir(s.dir); len(names) > 0 {
		t.Errorf("left behind: %v", names)
	}
}

func TestReadingWhileResultsExpire(t *testing.T) {
	s := newTestStore(t)
	s.maxKept = 2
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() {
			got, _ := s.Limit(textResult(samples["csv"]), 1000, "read_result")
			id := idPattern.FindStringSubmatch(gjson.Get(got, "content.0.text").Str)[1]
			if answer, err := s.Read(arguments(id, "find", "user77")); !errors.Is(err, errExpired) && !strings.Contains(answer, "77,user77") {
				t.Errorf("got %q, %v", answer, err)
			}
		})
	}
	group.Wait()
}
