package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"mcpbudget/internal/plain"
	"mcpbudget/internal/running"
)

// proxies writes a table for each client and folder. The proxies must be sorted by those.
func (s Screen) proxies(proxies []running.Proxy) error {
	for len(proxies) > 0 {
		first := proxies[0]
		count := slices.IndexFunc(proxies, func(p running.Proxy) bool { return p.Client != first.Client || p.Dir != first.Dir })
		if count < 0 {
			count = len(proxies)
		}
		client := plain.ShortLine(cmp.Or(first.Client, "an unnamed client"), 60)
		fmt.Fprintln(s, s.paint(bold, fmt.Sprintf("Proxies running for %s in %s", client, homePath(first.Dir))))
		if err := s.proxyTable(proxies[:count]); err != nil {
			return err
		}
		proxies = proxies[count:]
	}
	return nil
}

func (s Screen) proxyTable(proxies []running.Proxy) error {
	var rows [][]string
	var notes []string
	add := func(indent string, server running.Server, pid, memory string) {
		failed := "-"
		if server.LastError != "" {
			failed = age(time.Since(server.LastErrorAt))
		}
		rows = append(rows, []string{indent + plain.Line(server.Name), pid, string(server.State), memory, plain.Number(server.Calls), failed})
		if server.LastError != "" && !slices.Contains(notes, server.LastError) {
			notes = append(notes, server.LastError)
		}
	}
	for _, proxy := range proxies {
		memory := "-"
		if proxy.MemoryBytes > 0 {
			memory = plain.Number(int(proxy.MemoryBytes>>20)) + " MB"
		}
		add("", proxy.Server, strconv.Itoa(proxy.PID), memory)
		for _, server := range proxy.Servers {
			add("  ", server, "", "")
		}
	}
	if err := s.grid([]string{"Server", "PID:", "State", "Memory:", "Calls:", "Last error"}, rows); err != nil {
		return err
	}
	fmt.Fprintln(s)
	s.notes(notes)
	return nil
}
