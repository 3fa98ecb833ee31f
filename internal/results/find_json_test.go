package results

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFindShowsAnyValueOfAnyJSON(t *testing.T) {
	s := newTestStore(t)
	rapid.Check(t, func(t *rapid.T) {
		leaves, space := 0, rapid.SampledFrom([]string{"", " ", "\n  "}).Draw(t, "space")
		var value func(depth int) string
		value = func(depth int) string {
			count := rapid.IntRange(0, 8).Draw(t, "count")
			switch rapid.IntRange(0, 2+depth).Draw(t, "kind") {
			case 0:
				return "[" + space + repeat(count, ","+space, func(int) string { return value(depth + 1) }) + "]"
			case 1:
				return "{" + space + repeat(count, ","+space, func(n int) string { return fmt.Sprintf(`"k%d":%s%s`, n, space, value(depth+1)) }) + "}"
			}
			leaves++
			filler := strings.Repeat(rapid.SampledFrom([]string{"word ", `line\n`, "語"}).Draw(t, "filler"), count*count*count)
			return fmt.Sprintf(`"%s<leaf%d>%[1]s"`, filler, leaves)
		}
		text := `{"a":` + value(0) + `,"b":[` + value(0) + `,"<leaf0>"],"c":"` + strings.Repeat("word ", 1200) + `"}`
		limit := rapid.SampledFrom([]int{300, 1000}).Draw(t, "limit")
		preview, id := limited(t, s, textResult(text), limit)
		leaf := fmt.Sprintf("<leaf%d>", rapid.IntRange(0, leaves).Draw(t, "leaf"))
		answer := read(t, s, id, "find", leaf)
		if !strings.HasPrefix(answer, "1 match.") || !strings.Contains(answer, leaf) || !fits(answer, limit) || !fits(preview, limit) {
			t.Fatalf("looking for %s under a limit of %d:\n%s\n%s", leaf, limit, preview, answer)
		}
	})
}
