// Package running lets a proxy say what it is doing, and lists the proxies that are running.
package running

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/plain"
	"mcpbudget/internal/proctree"
	"mcpbudget/internal/running/slot"
)

// maxError is how many characters of an error are kept.
const maxError = 800

// A State says what a server is doing.
type State string

// The states. A proxy has the last in this list that one of its servers has.
const (
	// Idle is served from its catalog, with no process or connection.
	Idle     State = "idle"
	Starting State = "starting"
	Running  State = "running"
	// Failed has no process or connection, because the last one failed.
	Failed State = "failed"
)

// A Server is one server of a running proxy.
type Server struct {
	Name  string `json:"name"`
	State State  `json:"state"`
	// Calls counts the calls of tools that it has been sent.
	Calls int `json:"calls"`
	// LastError is masked. It stays after the server has recovered.
	LastError   string    `json:"last_error"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`
}

// A Proxy is a running proxy. Its Server sums up all that it serves, under the proxy's own name.
type Proxy struct {
	Server
	// Client is the name that the client gave in its handshake, or "" before that.
	Client  string    `json:"client"`
	PID     int       `json:"pid"`
	Dir     string    `json:"dir"`
	Started time.Time `json:"started"`
	// MemoryBytes is the resident memory of the proxy and all its servers' processes, or 0 if that cannot be read.
	MemoryBytes uint64 `json:"memory_bytes"`
	// Servers holds those of a hub's servers that are not idle or have been called, as far as the record has room.
	Servers []Server `json:"servers,omitempty"`
}

// details is the JSON in a slot.Record.
type details struct {
	Total   Server   `json:"total"`
	Servers []Server `json:"servers,omitempty"`
}

// Details returns the slot.Record.Details of a proxy with these servers.
func Details(servers []Server, hub bool) string {
	d := details{Total: Server{State: Idle}}
	order := []State{Idle, Starting, Running, Failed}
	for _, s := range servers {
		if s == (Server{Name: s.Name, State: Idle}) {
			continue
		}
		s.LastError = plain.ShortLine(s.LastError, maxError)
		d.Servers = append(d.Servers, s)
		d.Total.Calls += s.Calls
		d.Total.State = order[max(slices.Index(order, d.Total.State), slices.Index(order, s.State))]
		if s.LastErrorAt.After(d.Total.LastErrorAt) {
			d.Total.LastError, d.Total.LastErrorAt = s.LastError, s.LastErrorAt
		}
	}
	if d.Servers == nil {
		return ""
	}
	if !hub {
		d.Servers = nil
	}
	for {
		// The total alone always fits, and these types always encode.
		if data, _ := json.Marshal(d); len(data) <= slot.MaxDetails {
			return string(data)
		}
		d.Servers = d.Servers[:len(d.Servers)-1]
	}
}

// List returns the user's running proxies, by client, folder and name.
func List(stateDir string) []Proxy {
	proxies := []Proxy{}
	if stateDir == "" {
		return proxies
	}
	memoryOf := proctree.FamilyMemory()
	for _, record := range slot.Read(stateDir) {
		d := details{Total: Server{State: Idle}}
		_ = json.Unmarshal([]byte(record.Details), &d) // There are none while it is idle.
		d.Total.Name = record.Server
		proxy := Proxy{
			Server: d.Total, Servers: d.Servers,
			Client: record.Client, PID: int(record.PID), Dir: record.Dir, Started: time.Unix(record.Started, 0),
		}
		if !record.Elsewhere {
			proxy.MemoryBytes = memoryOf(proxy.PID)
		}
		proxies = append(proxies, proxy)
	}
	slices.SortFunc(proxies, func(a, b Proxy) int {
		return cmp.Or(strings.Compare(a.Client, b.Client), strings.Compare(a.Dir, b.Dir), strings.Compare(a.Name, b.Name), a.PID-b.PID)
	})
	return proxies
}
