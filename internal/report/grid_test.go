package report

import (
	"strings"
	"testing"
)

func TestGridAlignsAndNeverCutsAName(t *testing.T) {
	var out strings.Builder
	rows := [][]string{{"メモ", "1,234", "██▏", "off"}, {"a-name-that-does-not-fit-the-screen", "5", "", "direct"}, {"  indented", "60", "▏", ""}}
	if err := (Screen{Writer: &out, Width: 40}).grid([]string{"Server", "Tokens:", "", "State"}, rows); err != nil {
		t.Fatal(err)
	}
	want := `Server     Tokens     State
メモ        1,234 ██▏ off
a-name-that-does-not-fit-the-screen
                5     direct
  indented     60 ▏
`
	if out.String() != want {
		t.Errorf("got\n%s\nwant\n%s", out.String(), want)
	}
}
