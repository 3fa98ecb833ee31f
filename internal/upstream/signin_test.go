package upstream

import (
	"errors"
	"strings"
	"testing"
)

func TestASilentBridgeNeedsASignIn(t *testing.T) {
	for stderr, want := range map[string]bool{
		"[71] Please authorize this client by visiting:\nhttps://example.com/authorize?client_id=a\n": true,
		"[71] Authentication required. Waiting for authorization...\n":                                true,
		"[71] Another instance is running the sign-in for this server on port 3334\n":                 true,
		"To sign in, use a web browser to open the page https://example.com/device":                   true,
		"Authenticated as ada\nWaiting for the database\n":                                            false,
		"Waiting for authorization...\n" + strings.Repeat("Indexing\n", keptLines):                    false,
		"": false,
	} {
		log := &stderrLog{}
		_, _ = log.Write([]byte(stderr))
		if got := errors.Is(log.explainSilence(errors.New("no answer")), ErrNeedsAuth); got != want {
			t.Errorf("%q needs a sign-in: %v", stderr, got)
		}
	}
}
