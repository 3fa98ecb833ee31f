package era

import (
	"cmp"
	"iter"
	"strconv"
	"strings"

	"mcpbudget/internal/wire"
)

// visitState is the requestState that follows a legacy server's error about a URL to visit. The retry is a new call.
const visitState = `"visit-url"`

// TakesInput reports whether the request may be answered with an input_required result.
func (r *Request) TakesInput() bool {
	return r.Modern && (r.Method == "tools/call" || r.Method == "prompts/get" || r.Method == "resources/read")
}

// Supports reports whether the client of a modern request can answer a server's request of this method.
func (r *Request) Supports(method string) bool {
	capability, _, _ := strings.Cut(method, "/")
	return wire.Get(r.Meta, wire.MetaCapabilities, capability) != ""
}

// AskForInput returns the result that takes a legacy server's requests to a modern client. state is JSON.
func AskForInput(requests []wire.Message, state string) string {
	var members []string
	for at, request := range requests {
		members = append(members, inputKey(at), wire.Object("method", wire.Quote(request.Method), "params", cmp.Or(request.Params, "{}")))
	}
	return wire.Object("resultType", wire.Quote(InputRequired), "inputRequests", wire.Object(members...), "requestState", state)
}

// Input returns a retry's answer to the request that had this index in AskForInput, or "".
func (r *Request) Input(at int) string { return wire.Get(r.Params, "inputResponses", inputKey(at)) }

func inputKey(at int) string { return "input-" + strconv.Itoa(at+1) }

// DeclinesVisit reports whether the request is a retry in which the user has refused to visit a URL.
func (r *Request) DeclinesVisit() bool {
	if r.State == visitState {
		for _, response := range wire.Members(wire.Get(r.Params, "inputResponses")) {
			if wire.Get(response, "action") != `"accept"` {
				return true
			}
		}
	}
	return false
}

// InputRequests yields, by key, the requests in a modern server's input_required result, as a legacy client takes them.
// newID gives each its id, which also serves as the one that the legacy era requires of a request to visit a URL.
func InputRequests(result string, newID func() string) iter.Seq2[string, wire.Message] {
	return func(yield func(string, wire.Message) bool) {
		for key, input := range wire.Members(wire.Get(result, "inputRequests")) {
			request := wire.Message{ID: newID(), Method: wire.Unquote(wire.Get(input, "method")), Params: wire.Get(input, "params")}
			if wire.Get(request.Params, "mode") == `"url"` && wire.Get(request.Params, "elicitationId") == "" {
				request.Params = wire.Set(request.Params, "elicitationId", wire.Quote(request.ID))
			}
			if !yield(key, request) {
				return
			}
		}
	}
}

// RetryParams returns the params that follow an input_required result. responses are keys and results in turn.
func RetryParams(params, result string, responses []string) string {
	var given string
	if responses != nil {
		given = wire.Object(responses...)
	}
	return wire.Set(params, "inputResponses", given, "requestState", wire.Get(result, "requestState"))
}
