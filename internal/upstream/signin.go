package upstream

import (
	"fmt"
	"slices"
	"strings"
)

// explainSilence is explain for a server that has not answered in time. A bridge to a remote server, such as
// mcp-remote, is silent while it waits for a sign-in, and says so only on stderr.
func (l *stderrLog) explainSilence(err error) error {
	if slices.ContainsFunc(l.lastLines(), asksForSignIn) {
		err = fmt.Errorf("%w: %w", ErrNeedsAuth, err)
	}
	return l.explain(err)
}

// asksForSignIn reports whether a line both speaks of signing in, and waits for the user or tells them where to go.
func asksForSignIn(line string) bool {
	line = strings.ToLower(line)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) })
	}
	return has("authoriz", "authoris", "authenticat", "oauth", "sign in", "sign-in", "log in", "login") &&
		has("waiting", "visit", "browser", "following url", "this url", "open the", "enter the code", "another instance")
}
