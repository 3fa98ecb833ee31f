package results

import (
	"strings"
	"testing"
)

// FuzzDocument checks that no text or request makes the proxy panic, and that find misses nothing.
func FuzzDocument(f *testing.F) {
	for _, text := range samples {
		f.Add(text[:400], "1", "#.id", 30)
	}
	f.Add(`[{"a":[{"a":"x"},[1,2]],"b":{"c":"\n\u00e9 x"}},{}, []]`, "x", "0.b.c", 0)
	f.Fuzz(func(t *testing.T, text, find, path string, offset int) {
		if text == "" || find == "" || offset < 0 || offset > maxBytes {
			return
		}
		const tokens = leastLimit / 2
		d := parse(text)
		d.describe()
		d.preview(tokens)
		d.preview(0)
		_, _ = d.answer(request{path: path, offset: offset}, tokens)
		answer, _ := d.find(find, 0, tokens)
		if strings.Contains(text, find) && span(find, isLetter) == len(find) && strings.HasPrefix(answer, "0 matches") {
			t.Errorf("%q is not found", find)
		}
	})
}
