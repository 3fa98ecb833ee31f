package upstream

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/testserver"
)

func TestMain(m *testing.M) { testserver.Main(m) }

func TestConnectFindsTheEra(t *testing.T) {
	for _, test := range []struct {
		server       string
		modernClient bool
		want         string
	}{
		{"sdk=dual", false, "legacy after 1 starts"},
		{"sdk=dual", true, "modern after 1 starts"},
		{"sdk=modern", false, "modern after 1 starts"},
		{"banner", true, "legacy after 1 starts"},
		{"hang=server/discover", true, "legacy after 1 starts"},
		{"exit=server/discover", true, "legacy after 2 starts"},
	} {
		t.Run(fmt.Sprint(test.server, test.modernClient), func(t *testing.T) {
			t.Parallel()
			server := testserver.New(t, test.server)
			session, err := Connect(t.Context(), server.Spec, Options{Client: Client{Modern: test.modernClient}})
			if err != nil {
				t.Fatal(err)
			}
			defer session.Close(true)
			if _, err := session.Call(t.Context(), "tools/list", "{}"); err != nil {
				t.Error(err)
			}
			era := map[bool]string{false: "legacy", true: "modern"}[session.Modern]
			if got := fmt.Sprintf("%s after %d starts", era, server.Starts()); got != test.want {
				t.Errorf("got %s, want %s", got, test.want)
			}
		})
	}
}

func TestStderrIsMaskedAcrossWrites(t *testing.T) {
	const token = "DUMMYSECRET-0123456789"
	var lines []string
	log := &stderrLog{
		masker:  secret.Of(launch.Spec{Vars: map[string]string{"TOKEN": token}}),
		forward: func(line string) { lines = append(lines, line) },
	}
	cutInside := strings.Repeat(" ", maxStderrLine-12) + token
	for _, piece := range []string{"\x1b[31musing " + token[:9], token[9:] + "\x1b[0m\r\n" + cutInside + "\n", "    at frame\nlast " + token} {
		_, _ = log.Write([]byte(piece))
	}
	if got, want := log.explain(errors.New("ended")).Error(), "ended; stderr: using *** | … | last ***"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	log.flush()
	if got, want := strings.Join(strings.Fields(strings.Join(lines, "|")), " "), "using ***| …| at frame|last ***"; got != want {
		t.Errorf("forwarded %q, want %q", got, want)
	}
}
