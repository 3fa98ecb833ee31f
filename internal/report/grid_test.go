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

func TestNoLineIsAWorkflowCommand(t *testing.T) {
	var out strings.Builder
	screen := Screen{Writer: &out, Width: 20}
	screen.paragraph("", "a name that wraps ::error::forged")
	if err := screen.grid([]string{"Server", "State"}, [][]string{{"::error::a", "off"}, {"::error::that-is-too-long", "off"}}); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(out.String(), "\n::") || strings.Count(out.String(), "\n\uFFFD:error::") != 3 {
		t.Errorf("got\n%s", out.String())
	}
}
