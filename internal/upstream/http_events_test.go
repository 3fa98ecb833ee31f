package upstream

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpbudget/internal/wire"
)

func TestEventsAreReadAsServersWriteThem(t *testing.T) {
	for stream, want := range map[string]string{
		"data: 1\n\ndata:2\n\n":                          ":1 :2 | after , 0s: EOF",
		"\ufeffevent: a\r\ndata: 1\r\ndata:  2\r\n\r\n":  "a:1\n 2 | after , 0s: EOF",
		": comment\n\nevent: a\n\nother\ndata: 1\n\n":    ":1 | after , 0s: EOF",
		"id: a\nretry: 20\ndata:\n\nretry: soon\n\n":     "| after a, 20ms: EOF",
		"id: a\ndata: 1\n\nid: b\ndata: {}":              ":1 :{} | after b, 0s: EOF",
		"id: a\ndata: 1\n\nid: b\ndata: {\"cut":          ":1 | after a, 0s: EOF",
		strings.Repeat(": ping\n\n", 20) + "data: 1\n\n": ":1 | after , 0s: EOF",
		strings.Repeat("data: 1\n", 20):                  "| after , 0s: an event is too large: it exceeded 64 bytes",
	} {
		events, got := newEventReader(iotest.OneByteReader(strings.NewReader(stream)), 64), ""
		name, data, err := events.next()
		for ; err == nil; name, data, err = events.next() {
			got += name + ":" + data + " "
		}
		got += fmt.Sprintf("| after %s, %s: %v", events.lastID, events.retry, err)
		if got != want {
			t.Errorf("%q: got %q, want %q", stream, got, want)
		}
	}
}

// brokenStream serves a session in which a call's stream ends after one event, and a GET is answered by resume.
func brokenStream(t *testing.T, resume func(w http.ResponseWriter, lastID string)) *site {
	handler := streamable(echoServer(""), mcp.StreamableHTTPOptions{})
	return newSite(t, func(w http.ResponseWriter, r *http.Request, v visit) {
		switch v.what {
		case "tools/call":
			w.Header().Set("Content-Type", eventStreamType)
			fmt.Fprint(w, "id: 1\nretry: 1\ndata:\n\n")
		case "GET":
			if v.header.Get(sessionHeader) == "" || v.header.Get(versionHeader) == "" {
				t.Errorf("the stream is resumed outside its session: %v", v.header)
			}
			w.Header().Set("Content-Type", eventStreamType)
			resume(w, v.header.Get("Last-Event-ID"))
		default:
			handler.ServeHTTP(w, r)
		}
	})
}

func TestACallsStreamIsResumedForAsLongAsItAdvances(t *testing.T) {
	site := brokenStream(t, func(w http.ResponseWriter, lastID string) {
		if len(lastID) <= 2*maxResumptions {
			fmt.Fprintf(w, "id: %s1\ndata:\n\n", lastID)
			return
		}
		fmt.Fprint(w, `data: {"jsonrpc":"2.0","id":0,"result":{"structuredContent":{}}}`)
	})
	if err := echo(t, site.connect(t, Options{}), "{}"); err != nil {
		t.Error(err)
	}
}

// The server may have acted on the call, even where the refusal looks like that of an expired session.
func TestACallWhoseStreamCannotBeResumedIsNotSentAgain(t *testing.T) {
	for gets, resume := range map[int]func(http.ResponseWriter, string){
		1:              func(w http.ResponseWriter, _ string) { w.WriteHeader(http.StatusNotFound) },
		maxResumptions: func(w http.ResponseWriter, lastID string) { fmt.Fprintf(w, "id: %s\ndata:\n\n", lastID) },
	} {
		site := brokenStream(t, resume)
		err := echo(t, site.connect(t, Options{}), "{}")
		if !strings.Contains(fmt.Sprint(err), "could not be resumed") || len(site.visits("tools/call")) != 1 || len(site.visits("GET")) != gets {
			t.Errorf("got %v after %d calls and %d GETs, want 1 and %d", err, len(site.visits("tools/call")), len(site.visits("GET")), gets)
		}
	}
}

func TestTheGETStreamOutlivesABadEventAndTakesANullID(t *testing.T) {
	site := brokenStream(t, func(w http.ResponseWriter, _ string) {
		fmt.Fprint(w, "data: noise\n\nevent: other\ndata: {\"method\":\"skipped\"}\n\ndata: {\"id\":null,\"method\":\"heard\"}\n\n")
	})
	options, heard := listener()
	site.connect(t, options)
	if got := <-heard; got != "heard" {
		t.Errorf("heard %q", got)
	}
}

func TestModernRequestsRepeatTheirMethodAndName(t *testing.T) {
	for _, test := range [][3]string{
		{"tools/list", `{"name":"a"}`, "[]"},
		{"tools/call", `{"name":"a"}`, "[a]"},
		{"prompts/get", `{"name":"é"}`, "[=?base64?w6k=?=]"},
		{"resources/read", `{"uri":"file:///a"}`, "[file:///a]"},
	} {
		header := modernHeader(wire.Message{ID: "1", Method: test[0], Params: test[1]})
		if fmt.Sprint(header.Values("Mcp-Name")) != test[2] || header.Get("Mcp-Method") != test[0] || header.Get(versionHeader) != wire.ModernVersion {
			t.Errorf("%s has %v", test[0], header)
		}
	}
}
