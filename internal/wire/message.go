// Package wire reads and writes JSON-RPC messages without decoding what they carry.
package wire

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// The limits on one message.
const (
	MaxBytes = 256 << 20
	maxDepth = 10_000
)

// The error codes of JSON-RPC and MCP that we send or act on.
const (
	CodeParse              = -32700
	CodeInvalidRequest     = -32600
	CodeNoMethod           = -32601
	CodeInvalidParams      = -32602
	CodeInternal           = -32603
	CodeNoResource         = -32002
	CodeUnsupportedVersion = -32022
	CodeVisitURL           = -32042
)

// A Message is a request, a notification or a response. Every field but Method is JSON on one line, or "" when absent.
type Message struct {
	ID            string
	Method        string
	Params        string
	Result, Error string
}

// Failure returns the error response to the request with this id.
func Failure(id string, code int, text string) Message {
	return Message{ID: id, Error: Object("code", strconv.Itoa(code), "message", Quote(text))}
}

// Code returns the code of an error response, or 0.
func (m Message) Code() int { return int(gjson.Get(m.Error, "code").Int()) }

// Append appends the message as JSON, without a newline.
func (m Message) Append(out []byte) []byte {
	head, payload := m.appendHead(out)
	return append(append(head, payload...), '}')
}

// appendHead appends all that comes before the payload, which a closing brace follows.
func (m Message) appendHead(out []byte) (head []byte, payload string) {
	out = append(out, `{"jsonrpc":"2.0"`...)
	if m.ID != "" {
		out = append(append(out, `,"id":`...), m.ID...)
	}
	if m.Method != "" {
		out = jsondoc.AppendString(append(out, `,"method":`...), m.Method)
	}
	switch {
	case m.Error != "":
		return append(out, `,"error":`...), m.Error
	case m.Result != "":
		return append(out, `,"result":`...), m.Result
	case m.Params != "":
		return append(out, `,"params":`...), m.Params
	}
	return out, ""
}

// A BadMessage is text that cannot be passed on. The messages after it can still be read.
type BadMessage struct {
	Code   int
	Reason string
	// ID is the id that the text seems to have, or "". Request is true if it also seems to name a method.
	ID      string
	Request bool
	// Foreign is true when nothing in it suggests JSON-RPC, as with a line of a log.
	Foreign bool
	// Start is the beginning of the text.
	Start string
}

func (b *BadMessage) Error() string { return b.Reason }

// Parse reads one message. Its error is a *BadMessage.
func Parse(text string) (Message, error) {
	if err := Check(text); err != nil {
		return Message{}, bad(CodeParse, "the message is "+err.Error(), text, text)
	}
	var message Message
	var method string
	for key, value := range Members(text) {
		switch key {
		case "id":
			message.ID = value
		case "method":
			method = value
		case "params":
			message.Params = value
		case "result":
			message.Result = value
		case "error":
			message.Error = value
		}
	}
	message.Method = Unquote(method)
	if message.Error == "null" {
		message.Error = ""
	}
	switch {
	case message.Method != "" && (message.ID == "" || isID(message.ID)):
		message.Result, message.Error = "", ""
	case method == "" && message.ID != "" && message.Error != "":
		message.Params, message.Result = "", ""
	case method == "" && message.ID != "" && message.Result != "":
		message.Params = ""
	default:
		return Message{}, bad(CodeInvalidRequest, "the message is not a JSON-RPC request or response", text, text)
	}
	return message, nil
}

func isID(value string) bool { return value != "" && strings.IndexByte(`"-0123456789`, value[0]) >= 0 }

// edge is how much of each end of a bad message is searched for its id.
const edge = 4096

// bad salvages the id from either end of a message, so that the call that it belongs to can be failed.
func bad(code int, reason, head, tail string) *BadMessage {
	head = strings.Clone(head[:min(len(head), edge)])
	tail = tail[max(len(tail)-edge, 0):]
	problem := &BadMessage{Code: code, Reason: reason, Start: head}
	problem.Foreign = !strings.Contains(head, `"jsonrpc"`) && !strings.Contains(tail, `"jsonrpc"`)
	if !IsObject(head) || !strings.HasSuffix(strings.TrimSpace(tail), "}") {
		return problem
	}
	envelopes := []string{head}
	for _, key := range []string{`"id"`, `"method"`} {
		if at := strings.LastIndex(tail, key); at >= 0 && gjson.Valid("{"+tail[at:]) {
			envelopes = append(envelopes, "{"+tail[at:])
		}
	}
	for _, envelope := range envelopes {
		if id := Get(envelope, "id"); isID(id) && gjson.Valid(id) {
			problem.ID = id
		}
		problem.Request = problem.Request || Get(envelope, "method") != ""
	}
	return problem
}

func tooLarge(limit int, head, tail string) *BadMessage {
	return bad(CodeInvalidRequest, fmt.Sprintf("the message is over the limit of %d MB", limit>>20), head, tail)
}
