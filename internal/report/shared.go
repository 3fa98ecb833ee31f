package report

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/analyze"
	"mcpbudget/internal/plain"
)

// withoutRepeats returns the client with only the servers that no client before it shows alike, and a sentence about
// the others, or "". Several clients may read one file, and its rows would be nearly the same for each.
func withoutRepeats(r *analyze.Report, client *analyze.Client) (shown *analyze.Client, repeats string) {
	own := *client
	var sentences []string
	for _, earlier := range r.Clients[:slices.Index(r.Clients, client)] {
		type row struct {
			file, name, state string
			line, tokens      int
		}
		rowOf := func(s *analyze.Server) row { return row{s.File, s.Name, state(s) + s.Fallback, s.Line, s.Tokens} }
		above := map[row]bool{}
		for _, server := range earlier.Servers {
			above[rowOf(server)] = true
		}
		rest := slices.DeleteFunc(slices.Clone(own.Servers), func(server *analyze.Server) bool { return above[rowOf(server)] })
		if count := len(own.Servers) - len(rest); count > 0 {
			sentences = append(sentences, fmt.Sprintf("It shares %s with %s, above.", plain.Count(count, "server"), earlier.Title))
		}
		own.Servers = rest
	}
	return &own, strings.Join(sentences, " ")
}
