package plain

import (
	"strings"
	"testing"
)

func TestText(t *testing.T) {
	for _, tt := range [][2]string{
		{Text("a\x1b[31m\u009b\u202eb\r\n\tc"), "a�[31m��b�\n\tc"},
		{Line(" one\r\n two\x07 "), "one two�"},
		{Shorten("メモ帳です", 5), "メモ帳です"},
		{Shorten("メモ帳です", 4), "メモ帳…"},
		{Word("team.wiki"), "team.wiki"},
		{Word("it's $(here)"), `'it'\''s $(here)'`},
		{Word(""), "''"},
		{Number(999) + " " + Number(-1234567), "999 -1,234,567"},
		{Count(1, "tool") + ", " + Count(1000, "tool"), "1 tool, 1,000 tools"},
		{Nearest("budgte", []string{"window", "budget"}), "budget"},
		{Nearest("unrelated", []string{"window", "budget"}), ""},
		{strings.Join(Words("getHTTPStatus_code--API-v2"), " "), "get http status code api v2"},
		{strings.Join(Words("listURLsByAPIUser"), " "), "list urls by api user"},
	} {
		if tt[0] != tt[1] {
			t.Errorf("got %q, want %q", tt[0], tt[1])
		}
	}
}
