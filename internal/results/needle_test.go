package results

import "testing"

func TestANeedleFindsEscapedTextInAnyCase(t *testing.T) {
	for _, written := range []string{`Über/Köln`, `\u00dcber/K\u00f6ln`, `\u00DCBER/K\u00D6LN`, `\u00fcber\/k\u00f6ln`} {
		for _, sought := range []string{"über/köln", "ÜBER/KÖLN"} {
			if at := newNeedle(sought).in(`"` + written + `"`); at != 1 {
				t.Errorf("%s was found in %s at %d", sought, written, at)
			}
		}
	}
}
