package migrate

import (
	"strings"
	"testing"
)

func TestTheDiffMasksWhatOnlyLooksLikeAVariableOrAProgram(t *testing.T) {
	l := newLab(t, nil)
	for _, entry := range []string{
		`"a": {"command": "run", "args": ["-e", "HUSH-word"], "env": {"TEAM": "blue"}}`,
		`"a": {"command": "run --team HUSH-word"}`,
	} {
		l.write(files{userCursor: config(entry)})
		if diff := l.plan(hub).Changes[0].Diff; strings.Contains(diff, "HUSH") || !strings.Contains(diff, "***") {
			t.Errorf("%s is shown as:\n%s", entry, diff)
		}
	}
}
