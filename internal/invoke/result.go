package invoke

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/wire"
)

// maxComplaint is the size above which a result is not taken for a complaint about arguments.
const maxComplaint = 64 << 10

// ShapeResult returns a complete result, a JSON object, as the model is to get it. It may be called concurrently.
// A complaint about the arguments gains the tool's signature, if the client's list does not have the tool whole.
func (c *Call) ShapeResult(result string) string {
	if c.abridged && RejectsArguments(c.Tool, c.arguments, result) {
		return wire.WithText(result, c.Signature())
	}
	return result
}

// ShapeError does for an error response what ShapeResult does for a result, and reports whether it has changed it.
// For a hidden tool the error becomes a failed result, since the call of the meta-tool itself was valid.
func (c *Call) ShapeError(response wire.Message) (wire.Message, bool) {
	aboutArguments := response.Code() == wire.CodeInvalidParams || soundsInvalid(response.Error)
	switch {
	case !c.abridged || !aboutArguments:
		return response, false
	case c.Form == surface.Whole:
		return wire.Message{Result: wire.ToolError(response.Complaint() + "\n" + c.Signature())}, true
	}
	message := wire.Unquote(wire.Get(response.Error, "message")) + "\n" + c.Signature()
	return wire.Message{Error: wire.Replace(response.Error, "message", wire.Quote(message))}, true
}

// WithNote adds a note of ours to a result, and reports whether the model is sure to see it.
// Claude Code shows its model only the structured part, if there is one, and a schema may forbid another member there.
func (c *Call) WithNote(result, note string) (_ string, visible bool) {
	structured := wire.Get(result, "structuredContent")
	open := wire.IsObject(structured) && !wire.IsObject(wire.Get(c.Tool.Raw, "outputSchema"))
	if open {
		result = wire.Set(result, "structuredContent", wire.Set(structured, launch.Program, wire.Quote(note)))
	}
	return wire.WithText(result, note), open || structured == ""
}

// RejectsArguments reports whether a result is a failure that is about the call's arguments.
func RejectsArguments(tool *catalog.Tool, arguments, result string) bool {
	if len(result) >= maxComplaint || gjson.Get(result, "isError").Type != gjson.True {
		return false
	}
	content := wire.Get(result, "content")
	for name := range wire.Items(wire.Get(tool.Schema, "required")) {
		if name := wire.Unquote(name); wire.Get(arguments, name) == "" && strings.Contains(content, name) {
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
