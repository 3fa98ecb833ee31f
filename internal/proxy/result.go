package proxy

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/wire"
)

// maxComplaint is the size above which a result is not taken for a complaint about arguments.
const maxComplaint = 64 << 10

func textItem(text string) string { return wire.Object("type", `"text"`, "text", wire.Quote(text)) }

func toolError(text string) string {
	return wire.Object("content", wire.Array([]string{textItem(text)}), "isError", "true")
}

// amendToolResult makes the few changes to a tool's result that the model or an older client needs.
func amendToolResult(c *call, r *run, result string) string {
	if !wire.IsObject(result) {
		return result
	}
	if r.session.Modern && !c.modern {
		result = withLegacyStructure(result)
	}
	if c.abridged != nil && len(result) < maxComplaint && gjson.Get(result, "isError").Type == gjson.True &&
		complainsOfArguments(wire.Get(result, "content"), c) {
		result = withText(result, c.abridged.Signature())
	}
	return withResetNote(c, r, result)
}

// withLegacyStructure removes a structuredContent that the legacy era does not allow. If that was all, it becomes text.
func withLegacyStructure(result string) string {
	structured := wire.Get(result, "structuredContent")
	if structured == "" || wire.IsObject(structured) {
		return result
	}
	result = wire.Set(result, "structuredContent", "")
	if !gjson.Get(result, "content.0").Exists() {
		result = withText(result, structured)
	}
	return result
}

// withText adds a text item to the end of a result's content.
func withText(result, text string) string {
	items := slices.Collect(wire.Items(wire.Get(result, "content")))
	return wire.Set(result, "content", wire.Array(append(items, textItem(text))))
}

// refusesArguments reports whether an error response is about a tool's arguments.
func refusesArguments(response wire.Message) bool {
	return response.Code() == wire.CodeInvalidParams || soundsInvalid(response.Error)
}

// complaint returns the message of an error response, with its data.
func complaint(failure string) string {
	return strings.TrimSpace(wire.Unquote(wire.Get(failure, "message")) + " " + wire.Get(failure, "data"))
}

// complainsOfArguments reports whether the content of a failed result is about the call's arguments.
func complainsOfArguments(content string, c *call) bool {
	for name := range wire.Items(wire.Get(c.abridged.Tool.Schema, "required")) {
		if name := wire.Unquote(name); wire.Get(c.arguments, name) == "" && strings.Contains(content, name) {
			return true
		}
	}
	return soundsInvalid(content)
}

// soundsInvalid knows the words with which the SDKs and their validators turn arguments down.
func soundsInvalid(text string) bool {
	text = strings.ToLower(text[:min(len(text), maxComplaint)])
	return slices.ContainsFunc([]string{
		"-32602", "validation error", `validating \"arguments`, "invalid argument", "invalid input", "invalid param", "invalid_type",
		"required argument", "required param", "required property",
	}, func(words string) bool { return strings.Contains(text, words) })
}
