package report

import (
	"fmt"
	"time"

	"mcpbudget/analyze"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/running"
)

// statusTable writes each server's mode and what the cache holds for it.
func statusTable(s Screen, r *analyze.Report, proxies []running.Proxy, cacheDir string) error {
	for _, client := range r.Clients {
		var rows [][]string
		var notes []string
		for _, server := range client.Servers {
			row := []string{plain.Line(server.Name), string(server.Scope), string(server.Mode), "-", "-", string(server.Status)}
			switch {
			case server.Status == analyze.Measured:
				copy(row[3:], []string{plain.Number(len(server.Tools)), plain.Number(server.Loaded), "cached " + age(time.Since(server.Learned))})
				if server.Doubt != "" {
					row[5] += ", " + server.Doubt
				}
			case server.Reason == analyze.NotMeasured:
				row[5] = "not cached"
			case server.Status == analyze.Failed || server.Status == analyze.NeedsAuth:
				notes = append(notes, fmt.Sprintf("%s %s: %s", plain.Line(server.Name), server.Status, server.Reason))
			}
			rows = append(rows, row)
		}
		fmt.Fprintln(s, s.paint(bold, client.Title))
		if err := s.grid([]string{"Server", "Scope", "Mode", "Tools:", "Loaded:", "State"}, rows); err != nil {
			return err
		}
		fmt.Fprintln(s)
		s.notes(notes)
	}
	var broken []analyze.Finding
	for _, finding := range r.Findings {
		if finding.Severity == analyze.Error || finding.IsUnsupportedConfig() {
			broken = append(broken, finding)
		}
	}
	s.findings(broken)
	if len(r.Clients) == 0 {
		s.nothingFound(r)
		fmt.Fprintln(s)
	}
	if err := s.proxies(proxies); err != nil {
		return err
	}
	fmt.Fprintln(s, "Cache:", shortPath(cacheDir))
	return nil
}

func age(since time.Duration) string {
	switch {
	case since < time.Minute:
		return "just now"
	case since < time.Hour:
		return plain.Count(int(since.Minutes()), "minute") + " ago"
	case since < 48*time.Hour:
		return plain.Count(int(since.Hours()), "hour") + " ago"
	}
	return plain.Count(int(since.Hours()/24), "day") + " ago"
}
