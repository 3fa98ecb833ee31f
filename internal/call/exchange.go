package call

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/era"
	"mcpbudget/internal/invoke"
	"mcpbudget/internal/outline"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

const (
	// maxArguments is the limit on a call's arguments, in bytes.
	maxArguments = 32 << 20
	// maxRounds is how often a server may ask for input before it answers.
	maxRounds = 8
)

// readArguments returns the arguments as a JSON object on one line, with every value as it was written.
func readArguments(ctx context.Context, options Options, tool *catalog.Tool) (string, error) {
	// A script may have left stdin open, or be reading it itself.
	input, readable := outline.Read(tool.Schema)
	if options.Arguments == nil || (options.Implicit && readable && !input.HasParameters()) {
		return "{}", nil
	}
	var data []byte
	read := make(chan error, 1)
	go func() {
		var err error
		data, err = io.ReadAll(io.LimitReader(options.Arguments, maxArguments+1))
		read <- err
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case err := <-read:
		if err != nil {
			return "", fmt.Errorf("read the arguments: %w", err)
		}
	}
	return parseArguments(data)
}

func parseArguments(data []byte) (string, error) {
	if len(data) > maxArguments {
		return "", fmt.Errorf("the arguments are over %d MB", maxArguments>>20)
	}
	data = bytes.TrimSpace(bytes.TrimPrefix(data, []byte("\ufeff")))
	if len(data) == 0 {
		return "{}", nil
	}
	if !utf8.Valid(data) {
		return "", errors.New("the arguments are not UTF-8")
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, data); err != nil {
		return "", fmt.Errorf(`the arguments are not JSON (%w); write them as '{"name": "value"}'`, err)
	}
	if err := wire.Check(compact.String()); err != nil {
		return "", fmt.Errorf("the arguments are %w", err)
	}
	if !wire.IsObject(compact.String()) {
		return "", errors.New(`the arguments must be a JSON object, such as '{"name": "value"}'`)
	}
	return compact.String(), nil
}

// A Result is a server's answer to a call.
type Result struct {
	// JSON is the result as the server sent it. An error response stands here as the result of a tool that has failed.
	JSON string
	// Signature is the tool's, if the server complains of the arguments.
	Signature string
}

func send(ctx context.Context, session *upstream.Session, tool *catalog.Tool, arguments string) (Result, error) {
	params := wire.Object("name", wire.Quote(tool.Name), "arguments", arguments)
	for range maxRounds {
		answer, err := session.Call(ctx, "tools/call", params)
		if refusal, ok := errors.AsType[*upstream.Refusal](err); ok {
			answer, err = wire.ToolError(refusal.Error()), nil
		}
		if err != nil {
			return Result{}, err
		}
		if !wire.IsObject(answer) {
			return Result{}, errors.New("the server's result is not an object")
		}
		switch resultType := era.ResultType(session.Modern, answer); resultType {
		case era.Complete:
			result := Result{JSON: answer}
			if invoke.RejectsArguments(tool, arguments, answer) {
				result.Signature = signature(tool)
			}
			return result, nil
		case era.InputRequired:
			params, err = withInput(params, answer)
			if err != nil {
				return Result{}, err
			}
		default:
			return Result{}, fmt.Errorf("the server's result is of the type %s, which needs a client", plain.Word(resultType))
		}
	}
	return Result{}, errors.New("the server keeps asking for input")
}

// withInput answers a modern server as a session with no client answers a legacy one: there are no roots, and nothing else.
func withInput(params, answer string) (string, error) {
	var responses []string
	for key, request := range era.InputRequests(answer, func() string { return "0" }) {
		if request.Method != "roots/list" {
			return "", fmt.Errorf("the server asks for input (%s), which needs a client", plain.Word(request.Method))
		}
		responses = append(responses, key, `{"roots":[]}`)
	}
	return era.RetryParams(params, answer, responses), nil
}

// Failed reports whether the result is the tool's error.
func (r Result) Failed() bool { return wire.Get(r.JSON, "isError") == "true" }

// Text returns the result's texts, each ending in a newline, and the types of the items that have none.
// A result without text gives its structured content.
func (r Result) Text() (text string, omitted []string) {
	var texts strings.Builder
	hasText := false
	for item := range wire.Items(wire.Get(r.JSON, "content")) {
		var value string
		kind := wire.Unquote(wire.Get(item, "type"))
		switch kind {
		case "text":
			value = wire.Get(item, "text")
		case "resource":
			value = wire.Get(item, "resource", "text")
		case "resource_link":
			value = wire.Get(item, "uri")
		}
		if value == "" {
			omitted = append(omitted, kind)
			continue
		}
		hasText = true
		if text := wire.Unquote(value); text != "" {
			texts.WriteString(strings.TrimSuffix(text, "\n") + "\n")
		}
	}
	if structured := wire.Get(r.JSON, "structuredContent"); !hasText && structured != "" {
		return structured + "\n", omitted
	}
	return texts.String(), omitted
}
