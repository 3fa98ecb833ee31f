// Command httpfront puts a stdio MCP server behind HTTP, for the conformance suite, which speaks nothing else.
// It checks no header, so compare a server's outcome behind it with and without the proxy. See docs/proxy.md.
//
//	httpfront 127.0.0.1:PORT COMMAND ARG...
package main

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"

	"mcpbudget/internal/wire"
)

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: httpfront ADDRESS COMMAND ARG...")
	}
	log.Fatal(http.ListenAndServe(os.Args[1], &front{command: os.Args[2:], sessions: map[string]*session{}}))
}

// A front runs one process for each legacy session, and one, with the id "", for all modern requests.
type front struct {
	command  []string
	mu       sync.Mutex
	sessions map[string]*session
}

func (f *front) session(id string, fresh bool) (string, *session) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if fresh {
		id = strconv.Itoa(len(f.sessions) + 1)
	}
	if f.sessions[id] == nil {
		f.sessions[id] = start(f.command)
	}
	return id, f.sessions[id]
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	message, err := wire.Parse(string(body))
	if r.Method != http.MethodPost || err != nil {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	modern := r.Header.Get("Mcp-Protocol-Version") == wire.ModernVersion
	id, s := f.session(r.Header.Get("Mcp-Session-Id"), message.Method == "initialize" && !modern)
	if id != "" {
		w.Header().Set("Mcp-Session-Id", id)
	}
	if message.ID == "" || message.Method == "" {
		s.out.Send(message)
		w.WriteHeader(http.StatusAccepted)
		return
	}
	s.exchange(w, r, message)
}

type session struct {
	out    *wire.Writer
	mu     sync.Mutex
	lastID int
	open   []*stream
}

// A stream takes what the server sends for one request, whose id there is id.
type stream struct {
	id       string
	listen   bool
	messages chan wire.Message
}

func start(command []string) *session {
	child := exec.Command(command[0], command[1:]...)
	child.Stderr = os.Stderr
	in, inErr := child.StdinPipe()
	out, outErr := child.StdoutPipe()
	if err := errors.Join(inErr, outErr, child.Start()); err != nil {
		log.Fatal(err)
	}
	s := &session{out: wire.NewWriter(in)}
	go func() {
		for reader := wire.NewReader(out); ; {
			message, err := reader.Read()
			if err != nil {
				return
			}
			s.deliver(message)
		}
	}()
	return s
}

// deliver gives a message to the request that it names, or else to the newest that is not a subscription.
func (s *session) deliver(message wire.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := wire.Get(message.Params, "_meta", wire.MetaSubscriptionID)
	if message.Method == "" {
		id = message.ID
	}
	for _, open := range slices.Backward(s.open) {
		if open.id == id || (id == "" && !open.listen) {
			open.messages <- message
			return
		}
	}
}

func (s *session) exchange(w http.ResponseWriter, r *http.Request, request wire.Message) {
	clientID := request.ID
	s.mu.Lock()
	s.lastID++
	own := &stream{strconv.Itoa(s.lastID), request.Method == "subscriptions/listen", make(chan wire.Message, 256)}
	s.open = append(s.open, own)
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.open = slices.DeleteFunc(s.open, func(other *stream) bool { return other == own })
	}()
	request.ID = own.id
	s.out.Send(request)
	for streaming := false; ; streaming = true {
		var message wire.Message
		select {
		case message = <-own.messages:
		case <-r.Context().Done():
			s.out.Send(wire.Message{Method: "notifications/cancelled", Params: wire.Object("requestId", own.id)})
			return
		}
		last := message.Method == ""
		if last {
			message.ID = clientID
		} else if own.listen {
			message.Params = wire.SetMeta(message.Params, wire.MetaSubscriptionID, clientID)
		}
		if last && !streaming {
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(status(message, r))
			_, _ = w.Write(message.Append(nil))
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: message\ndata: %s\n\n", message.Append(nil))
		if http.NewResponseController(w).Flush() != nil || last {
			return
		}
	}
}

func status(response wire.Message, r *http.Request) int {
	switch code := response.Code(); {
	case code == 0 || r.Header.Get("Mcp-Session-Id") != "":
		return http.StatusOK
	case code == wire.CodeNoMethod:
		return http.StatusNotFound
	}
	return http.StatusBadRequest
}
