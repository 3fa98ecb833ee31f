package results

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"
)

func TestPagesAreTheOriginalBytes(t *testing.T) {
	s := newTestStore(t)
	noise := rapid.SampledFrom([]string{"\n", "\r\n", "\n\n", "  ", "\t", ",", "|", `"`, `\`, `\n`, "{", "}", "[", "]", "- ", "# ", "é", "語", "😀", "\x00", "a", "word ", "15000.0"})
	rapid.Check(t, func(t *rapid.T) {
		names := []string{"json", "minified", "fenced", "ndjson", "diff", "csv", "markdown", "snapshot", "one line", "chinese"}
		text := samples[rapid.SampledFrom(names).Draw(t, "sample")]
		if rapid.Bool().Draw(t, "noise alone") {
			text = strings.Repeat(strings.Join(rapid.SliceOfN(noise, 1, 60).Draw(t, "unit"), "")+"x ", 700)
		}
		for range rapid.IntRange(0, 3).Draw(t, "edits") {
			at := runeStart(text, rapid.IntRange(0, len(text)-1).Draw(t, "at"))
			text = text[:at] + noise.Draw(t, "noise") + text[at:]
		}
		limit := rapid.IntRange(1, 400).Draw(t, "limit")
		_, id := limited(t, s, textResult(text), limit)
		var joined strings.Builder
		for _, answer := range readAll(t, s, id) {
			if !utf8.ValidString(answer) || !fits(answer, max(limit, leastLimit)) {
				t.Fatalf("this page is cut inside a character or is over the limit: %q", answer)
			}
			joined.WriteString(body(answer))
		}
		if joined.String() != text {
			t.Fatalf("the pages make %d bytes that differ from the original %d", joined.Len(), len(text))
		}
		if answer := read(t, s, id, "find", noise.Draw(t, "find")); !utf8.ValidString(answer) || !fits(answer, max(limit, leastLimit)) {
			t.Fatalf("this answer is cut inside a character or is over the limit: %q", answer)
		}
	})
}

func TestPagesEndBetweenRecords(t *testing.T) {
	for name, starts := range map[string]string{
		"json": "  {\n", "minified": `{"id"`, "ndjson": `{"n"`, "keyed": `"pkg.`, "log": "2026", "snapshot": "  - region", "paragraphs": "Title", "chinese": "第",
	} {
		s := newTestStore(t)
		_, id := limited(t, s, textResult(samples[name]), 1000)
		for _, answer := range readAll(t, s, id)[1:] {
			if !strings.HasPrefix(body(answer), starts) {
				t.Errorf("%s: a page starts with %.60q", name, body(answer))
			}
		}
	}
}

func TestPagesOfATableNameItsColumns(t *testing.T) {
	s := newTestStore(t)
	_, id := limited(t, s, textResult(samples["csv"]), 1000)
	for _, answer := range readAll(t, s, id)[1:] {
		if !strings.HasPrefix(answer, "Columns: id,name,note Bytes") || !isDigit(body(answer)[0]) {
			t.Errorf("a page starts with %.120q", answer)
		}
	}
}

func TestPagesFarIntoAResult(t *testing.T) {
	s, text := newTestStore(t), "["+repeat(3000, ",", order)+"]"
	_, id := limited(t, s, textResult(text), 4000)
	var joined strings.Builder
	for n, answer := range readAll(t, s, id) {
		joined.WriteString(body(answer))
		if n > 0 && !strings.HasPrefix(body(answer), "  {\n") {
			t.Fatalf("a page starts with %.60q", body(answer))
		}
	}
	if joined.String() != text {
		t.Error("the pages are not the text")
	}
}

func TestFind(t *testing.T) {
	for _, test := range []struct {
		sample, find string
		want         []string
		not          string
	}{
		{"json", "A0123", []string{"1 match.\npath 123: " + strings.TrimSpace(order(123))}, "A0124"},
		{"json", "TAG299", []string{strings.TrimSpace(order(299))}, ""},
		{"json", `"state":"late"`, []string{"100 matches; ", "repeat with offset="}, "open"},
		{"json", "tag1", []string{"111 matches", "A0001"}, ""},
		{"minified", "A0200", []string{`path orders.200: {"id":"A0200","serial":9007199254740900200,"total":200.10,`}, ""},
		{"minified", "next", []string{`"next":"page2"`}, "A0"},
		{"fenced", "A0007", []string{"path 7: {"}, ""},
		{"fenced", "page 2", []string{"Ask for page 2."}, ""},
		{"cut off", "A0123", []string{order(123)}, "A0124"},
		{"ndjson", "tea", []string{"0 matches"}, ""},
		{"ndjson", "café <77>", []string{`path 77: {"n":77,"who":"caf\u00e9 <77>"}`}, ""},
		{"keyed", "1.250.0", []string{`"pkg.250":{"version":"1.250.0","dev":true}`}, "pkg.251"},
		{"diff", `"line" 150`, []string{"in the text at path diff", "diff --git a/f150", `+new "line" 150`}, "f170"},
		{"csv", "second 321", []string{"id,name,note\r\n321,user321,\"first,\nsecond 321\""}, "user322"},
		{"markdown", "web-399", []string{"# Report\n| Host | State |\n| web-399 | up |"}, ""},
		{"aligned", "pod-300", []string{"NAME      READY   STATUS\npod-300 "}, ""},
		{"log", "step77 ", []string{"ERROR job 77 failed\n    at step77"}, ""},
		{"snapshot", "item 40/3", []string{"- main [ref=m]:\n  - region [ref=s40]:\n    - heading \"Part 40\"", "- table [ref=t40]", "[ref=b40_3]"}, "b40_4"},
		{"paragraphs", "Page 120", []string{"Title: Page 120\nAbout: things\nRank: 3\nURL: https://example.com/120"}, "121"},
		{"one line", "f700(", []string{"1 match.", "function f700(a){return a+700};"}, "f800"},
		{"chinese", "第250号", []string{"第250号服务器已经启动，正在等待客户端的连接。"}, "第350号"},
	} {
		t.Run(test.sample+" "+test.find, func(t *testing.T) {
			s := newTestStore(t)
			_, id := limited(t, s, textResult(samples[test.sample]), 1000)
			answer := read(t, s, id, "find", test.find)
			wantAll(t, answer, test.want...)
			if test.not != "" && strings.Contains(answer, test.not) {
				t.Errorf("%q is in:\n%s", test.not, answer)
			}
		})
	}
}

func TestFindGoesOnUntilEveryRecordWasShownOnce(t *testing.T) {
	s := newTestStore(t)
	_, id := limited(t, s, textResult(samples["json"]), 1000)
	all := strings.Join(readAll(t, s, id, "find", "tag1"), "")
	for n := range 300 {
		want := 0
		if fmt.Sprint(n)[0] == '1' {
			want = 1
		}
		if got := strings.Count(all, strings.TrimSpace(order(n))); got != want {
			t.Errorf("order %d is shown %d times, want %d", n, got, want)
		}
	}
}

func TestFindGivesAnOffsetToReadFrom(t *testing.T) {
	s := newTestStore(t)
	_, id := limited(t, s, textResult(samples["paragraphs"]), 1000)
	offset := fmt.Sprint(strings.Index(samples["paragraphs"], "Title: Page 120"))
	wantAll(t, read(t, s, id, "find", "Page 120"), "[offset "+offset+"]")
	wantAll(t, read(t, s, id, "offset", offset), "\nTitle: Page 120\n", "Page 130")
}

func TestFindKeepsTheShortMembersOfARecordThatIsTooLarge(t *testing.T) {
	s := newTestStore(t)
	_, id := limited(t, s, textResult("["+repeat(3, ",", func(n int) string {
		return fmt.Sprintf(`{"body":%q,"title":"Bug %d","url":"https://example.com/%d"}`, strings.Repeat("many words ", 2000), n, n)
	})+"]"), 1000)
	wantAll(t, read(t, s, id, "find", "Bug 2"), `"title":"Bug 2","url":"https://example.com/2"`, "… (22,002 bytes)")
}

func TestFindNamesTheAncestorsOfANodeInJSON(t *testing.T) {
	folder := func(name, inside string) string { return fmt.Sprintf(`{"name":%q,"children":[%s]}`, name, inside) }
	files := repeat(300, ",", func(n int) string { return fmt.Sprintf(`{"name":"file%d"}`, n) })
	s := newTestStore(t)
	_, id := limited(t, s, textResult("["+folder("src", files+","+folder("deep", `{"name":"other"},{"name":"wanted"}`))+"]"), 1000)
	want := "1 match.\nin path 0: {\"name\":\"src\",…}\nin path 0.children.300: {\"name\":\"deep\",…}\npath 0.children.300.children.1: {\"name\":\"wanted\"}\n"
	if got := read(t, s, id, "find", "wanted"); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestPath(t *testing.T) {
	for _, test := range []struct{ sample, path, want string }{
		{"json", "#", "300"},
		{"json", "7.serial", "9007199254740900007"},
		{"json", `#(state=="late")#|#`, "100"},
		{"json", `#(id=="A0015").{id,total}`, `{"id":"A0015","total":15.10}`},
		{"json", "#.total|@sum", "44880"},
		{"json", "#.serial|@sum", "2702159776422270044850"},
		{"json", "#.total|@max", "299.10"},
		{"json", "#.total.@min", "0.10"},
		{"json", "@dig:name|#", "300"},
		{"minified", "$.orders.1.id", "A0001"},
		{"fenced", "299.id", "A0299"},
		{"ndjson", "..#", "400"},
		{"ndjson", "5.who", "café <5>"},
		{"keyed", `pkg\.3.version`, "1.3.0"},
	} {
		s := newTestStore(t)
		_, id := limited(t, s, textResult(samples[test.sample]), 1000)
		if got := read(t, s, id, "path", test.path); got != test.want {
			t.Errorf("%s of %s is %s, want %s", test.path, test.sample, got, test.want)
		}
	}
}

func TestALargeSelectionIsPagedAndSearched(t *testing.T) {
	s := newTestStore(t)
	_, id := limited(t, s, textResult(samples["diff"]), 1000)
	var joined strings.Builder
	for _, answer := range readAll(t, s, id, "path", "diff") {
		joined.WriteString(body(answer))
	}
	if joined.String() != gjson.Get(samples["diff"], "diff").Str {
		t.Error("the pages are not the string's text")
	}
	wantAll(t, read(t, s, id, "path", "diff", "find", "b/f77"), "diff --git a/f77 b/f77")
}

func TestABadCallIsToldHowToMendIt(t *testing.T) {
	s := newTestStore(t)
	_, id := limited(t, s, textResult(samples["minified"]), 1000)
	_, textID := limited(t, s, textResult(samples["log"]), 1000)
	for call, want := range map[string]string{
		`{}`:                                                            "id is missing",
		arguments("r1"):                                                 `no result has the id "r1"`,
		arguments(id, "query", "x"):                                     `there is no argument "query": give id, and any of find, path and offset`,
		arguments(id, "offset", "-1"):                                   "offset must be a whole number from 0",
		arguments(id, "offset", "1.5"):                                  "offset must be a whole number from 0",
		arguments(id, "offset", "NaN"):                                  "offset must be a whole number from 0",
		arguments(id, "offset", "9e15"):                                 fmt.Sprint("so give 0 to ", len(samples["minified"])-1),
		arguments(id, "path", "items"):                                  "The result is an object with the keys count orders next",
		arguments(id, "path", "orders[0]"):                              "items.0.name",
		arguments(id, "path", "orders.3.price"):                         `"orders.3" is an object with the keys id serial total state tags`,
		arguments(id, "path", "orders.#.id|@sum"):                       `@sum needs numbers, and item 0 is "A0000"`,
		arguments(id, "path", "count|@sum"):                             "@sum needs an array of numbers",
		arguments(id, "path", `@pretty:{"indent":"xxxxx"}`):             "@pretty is not available",
		arguments(id, "path", strings.Repeat("[@this,@this].", 20)+"0"): "too large a value",
		arguments(id, "find", "A0001", "offset", "5"):                   "offset counts matches, and there are 1",
		arguments(id, "find", strings.Repeat("x", maxFind+1)):           "give a shorter part",
		arguments(textID, "path", "a"):                                  "path needs JSON",
	} {
		if _, err := s.Read(call); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.100s: got %v, want %q", call, err, want)
		}
	}
	wantAll(t, read(t, s, id, "path", "orders.#.price"), "selects no item", "id serial total")
}

func TestAnOffsetInsideACharacterMovesToItsStart(t *testing.T) {
	s := newTestStore(t)
	_, id := limited(t, s, textResult(samples["chinese"]), 1000)
	wantAll(t, read(t, s, id, "offset", "2"), "Bytes 0 to ", "\n第0号")
}

func TestAnswersKeepToTheLimitByTheRealTokenizer(t *testing.T) {
	for name, text := range samples {
		for _, limit := range []int{100, 1000} {
			s := newTestStore(t)
			preview, id := limited(t, s, textResult(text), limit)
			for _, answer := range []string{preview, read(t, s, id), read(t, s, id, "offset", "5000"), read(t, s, id, "find", "1")} {
				if tokens := counter().Count(answer); tokens > limit {
					t.Errorf("%s: %d tokens under a limit of %d:\n%s", name, tokens, limit, answer)
				}
			}
		}
	}
}

// An estimate that is too low would let an answer pass its limit. One that is too high only makes pages shorter.
func TestEstimate(t *testing.T) {
	for name, text := range samples {
		if ratio := float64(estimate(text)) / float64(counter().Count(text)); ratio < 0.86 || ratio > 1.5 {
			t.Errorf("%s: the estimate is %.2f times the count", name, ratio)
		}
	}
}

func BenchmarkLargeResult(b *testing.B) {
	for name, text := range map[string]string{"json": "[" + repeat(80_000, ",\n", order) + "]", "snapshot": repeat(16_000, "", section)} {
		s, result := newTestStore(b), textResult(text)
		_, id := limited(b, s, result, 1000)
		run := func(step string, work func()) {
			b.Run(name+"/"+step, func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					work()
				}
			})
		}
		run("page", func() { read(b, s, id, "offset", "5000000") })
		run("find one", func() { read(b, s, id, "find", "15000") })
		run("find all", func() { read(b, s, id, "find", "e") })
		run("keep", func() { limited(b, s, result, 1000) })
	}
}
