package tokencount

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pkoukk/tiktoken-go"
	loader "github.com/pkoukk/tiktoken-go-loader"
)

func counter(t testing.TB, encoding string) *Counter {
	t.Helper()
	c, err := New(encoding)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestKnownCounts(t *testing.T) {
	for _, tt := range []struct {
		text          string
		o200k, cl100k int
	}{
		{"", 0, 0},
		{"hello world", 2, 2},
		{"antidisestablishmentarianism", 6, 6},
		{"お誕生日おめでとう", 8, 9},
		{"<|endoftext|>", 7, 7},
	} {
		if o, cl := counter(t, O200k).Count(tt.text), counter(t, Cl100k).Count(tt.text); o != tt.o200k || cl != tt.cl100k {
			t.Errorf("Count(%q) = %d and %d, want %d and %d", tt.text, o, cl, tt.o200k, tt.cl100k)
		}
	}
}

func TestCountsAreThoseOfTheLibrarysOwnEncoder(t *testing.T) {
	parts := []string{
		"a", "Z", "word", "HTTP", "é", "e\u0301", "\u0301", "'", "'s", "'LL", "’", " ", "  ", "\n", "\r\n", "\t", "\u00a0", "1", "2345", "½", "٣",
		`"`, `":{"`, "/", "_", "-", ".", "\\n", "日本語", "한글", "ǅ", "ʰ", "हिन्दी", "😀", "\x7f", "\xff", "<|endoftext|>",
	}
	tiktoken.SetBpeLoader(loader.NewOfflineLoader())
	random := rand.New(rand.NewPCG(1, 2))
	for _, encoding := range Encodings() {
		c := counter(t, encoding)
		own, err := tiktoken.GetEncoding(encoding)
		if err != nil {
			t.Fatal(err)
		}
		for range 2000 {
			var text strings.Builder
			for range random.IntN(12) + 1 {
				text.WriteString(parts[random.IntN(len(parts))])
			}
			if got, want := c.Count(text.String()), len(own.EncodeOrdinary(text.String())); got != want {
				t.Fatalf("%s: Count(%q) = %d, want %d", encoding, text.String(), got, want)
			}
		}
	}
}

func TestLongRunsAreCut(t *testing.T) {
	for _, unit := range []string{"a", " ", "=", "\n/", "語", "!\u0301", "a'"} {
		for piece := range pieces(strings.Repeat(unit, 100_000)) {
			if len(piece) > longestPiece+3 {
				t.Fatalf("a run of %q has a piece of %d bytes", unit, len(piece))
			}
		}
	}
	if got := counter(t, O200k).Count(strings.Repeat("a", 1_000_000)); got != 125_000 {
		t.Errorf("a million letters count %d, want 125000", got)
	}
}

func TestForm(t *testing.T) {
	got := Form("a\"b", "x < y\n\u2028\x01", "{ \"z\": \"\\u003c\\/ \\u00e9\\n\",\n \"a\": [ 9223372036854775807, \"two words\" ] }")
	want := `{"name":"a\"b","description":"x < y\n` + "\u2028" + `\u0001","input_schema":{"z":"</ é\n","a":[9223372036854775807,"two words"]}}`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if got, want := Form("t", "", ""), `{"name":"t","description":"","input_schema":{}}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRestoredCountsNeedNoVocabulary(t *testing.T) {
	first := counter(t, O200k)
	want := first.Count("a text that was counted before")
	snapshot := first.Snapshot()
	if first.Snapshot() != nil {
		t.Error("a second snapshot is not nil, though nothing is new")
	}

	second := counter(t, O200k)
	second.encoder = func() *tiktoken.Tiktoken { panic("the vocabulary was loaded") }
	if !second.Restore(snapshot) || second.Count("a text that was counted before") != want {
		t.Error("the count was not restored")
	}
	snapshot[len(snapshotHeader)+recordSize-4]++
	if second.Restore(snapshot) || second.Restore(nil) {
		t.Error("a damaged snapshot was taken")
	}
}

func TestUnknownEncoding(t *testing.T) {
	if _, err := New("gpt2"); err == nil || err.Error() != `unknown encoding "gpt2": use o200k_base or cl100k_base` {
		t.Errorf("got %v", err)
	}
}

func BenchmarkLoad(b *testing.B) {
	for b.Loop() {
		if _, err := newEncoder(O200k, o200kSplit); err != nil {
			b.Fatal(err)
		}
	}
}
