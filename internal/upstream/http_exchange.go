package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"mcpbudget/internal/wire"
)

const (
	sessionHeader = "Mcp-Session-Id"
	versionHeader = "Mcp-Protocol-Version"

	// lingerAfterAnswer lets a stream end by itself, so that its connection can be used again.
	lingerAfterAnswer = time.Second
)

// An exchange is one message and all that comes back for it, over Streamable HTTP.
//
// Each has a go-sdk connection of its own, which is only a few channels. A shared one would fail every call
// in flight at the first bad answer, and could not change sessions.
type exchange struct {
	remote  *remote
	message wire.Message
	session httpSession
	header  http.Header
	// opened, if set, makes this the stream of messages that belong to no request. It is called when that opens.
	opened func()

	// assigned is the session that the server named in answer to initialize.
	assigned string
}

// run returns the response to a call. What comes before the response is delivered.
func (e *exchange) run(ctx context.Context) (wire.Message, error) {
	outgoing, err := toSDK(e.message)
	if err != nil {
		return wire.Message{}, err
	}
	transport := mcp.StreamableClientTransport{
		Endpoint: e.remote.endpoint.url.String(), HTTPClient: &http.Client{Transport: e}, MaxEventSize: e.remote.endpoint.limit,
	}
	connection, err := transport.Connect(ctx)
	if err != nil {
		return wire.Message{}, err
	}
	defer connection.Close()

	stream, abandon := context.WithCancel(context.WithoutCancel(ctx))
	unlink := context.AfterFunc(ctx, abandon)
	defer func() {
		unlink()
		time.AfterFunc(lingerAfterAnswer, abandon)
	}()
	var response wire.Message
	if err = connection.Write(stream, outgoing); err == nil && isCall(e.message) {
		response, err = e.await(stream, connection)
	}
	if err != nil {
		abandon()
		if ctx.Err() != nil {
			return wire.Message{}, context.Cause(ctx)
		}
	}
	return response, e.remote.endpoint.reason(err)
}

func (e *exchange) await(ctx context.Context, connection mcp.Connection) (wire.Message, error) {
	for {
		incoming, err := connection.Read(ctx)
		var message wire.Message
		if err == nil {
			message, err = fromSDK(incoming)
		}
		switch {
		case err != nil:
			return wire.Message{}, fmt.Errorf("no usable answer came: %w", err)
		case message.Method == "" && e.opened == nil:
			// A POST carries one request, so this answers it, whatever became of the id.
			message.ID = e.message.ID
			return message, nil
		}
		e.remote.deliver(arrival{message: message})
	}
}

// RoundTrip carries the go-sdk's requests: the POST of the message, and any GET that resumes its stream.
func (e *exchange) RoundTrip(request *http.Request) (*http.Response, error) {
	first := request.Method == http.MethodPost
	request = request.Clone(request.Context())
	if first && e.opened != nil {
		// The go-sdk opens this stream only for its own typed client, so it is shown the stream as a call's.
		request.Body.Close()
		request.Method, request.Body, request.GetBody, request.ContentLength = http.MethodGet, nil, nil, 0
		request.Header = http.Header{"Accept": {eventStreamType}}
	}
	maps.Copy(request.Header, e.header)
	e.session.stamp(request.Header)
	response, err := e.remote.endpoint.do(request, e.message)
	if err != nil {
		return nil, err
	}
	if first {
		e.assigned = response.Header.Get(sessionHeader)
	}
	response.Header.Del(sessionHeader) // The go-sdk would end the session when this exchange closes.
	if first && e.opened != nil {
		e.opened()
	}
	return response, nil
}

func toSDK(message wire.Message) (jsonrpc.Message, error) {
	return jsonrpc.DecodeMessage(message.Append(nil))
}

// fromSDK keeps the bytes of params and results. Its error is the go-sdk's report of a call that broke off.
func fromSDK(incoming jsonrpc.Message) (wire.Message, error) {
	if request, ok := incoming.(*jsonrpc.Request); ok {
		return wire.Message{ID: idText(request.ID), Method: request.Method, Params: oneLine(request.Params)}, nil
	}
	response := incoming.(*jsonrpc.Response)
	message := wire.Message{ID: idText(response.ID)}
	refusal, refused := errors.AsType[*jsonrpc.Error](response.Error)
	switch {
	case refused:
		message.Error = wire.Object(
			"code", fmt.Sprint(refusal.Code), "message", wire.Quote(refusal.Message), "data", oneLine(refusal.Data))
	case response.Error != nil:
		return message, response.Error
	case len(response.Result) == 0:
		return message, errors.New("the response has neither a result nor an error")
	default:
		message.Result = oneLine(response.Result)
	}
	return message, nil
}

func idText(id jsonrpc.ID) string {
	switch raw := id.Raw().(type) {
	case nil:
		return ""
	case string:
		return wire.Quote(raw)
	default:
		return fmt.Sprint(raw)
	}
}

// oneLine drops line breaks, which JSON allows only between tokens.
func oneLine(value json.RawMessage) string {
	return strings.ReplaceAll(strings.ReplaceAll(string(value), "\n", ""), "\r", "")
}
