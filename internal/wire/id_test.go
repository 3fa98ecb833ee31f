package wire

import "testing"

func TestSpellingsOfAnID(t *testing.T) {
	for _, test := range []struct {
		sent, back string
		same, own  bool
	}{
		{`3`, `3.0`, true, true},
		{`30`, `3E+1`, true, true},
		{`3`, `0.30e1`, true, true},
		{`3`, `"3"`, false, true},
		{`3`, `"3.0"`, false, true},
		{`3`, `"\u0033"`, false, true},
		{`3`, `3.5`, false, false},
		{`3`, `null`, false, false},
		{`3`, `1e999999999`, false, false},
		{`"a/b"`, `"a\/b"`, true, false},
		{`"3"`, `"3.0"`, false, false},
		{`9007199254740993`, `9007199254740992`, false, false},
	} {
		if same, own := SameID(test.sent, test.back), OwnID(test.back) == test.sent; same != test.same || own != test.own {
			t.Errorf("%s came back as %s: SameID is %v, and OwnID matches: %v", test.sent, test.back, same, own)
		}
	}
}
