package wire

import (
	"slices"
	"strings"
)

// WithText adds a text item to the end of the content of a tool's result.
func WithText(result, text string) string {
	items := slices.Collect(Items(Get(result, "content")))
	return Set(result, "content", Array(append(items, Object("type", `"text"`, "text", Quote(text)))))
}

// NotRun begins the answer to a call that the proxy held back for the model to repeat. Usage is counted by it.
const NotRun = "This call was not run: "

// ToolError returns the result of a tool that has failed.
func ToolError(text string) string { return Set(WithText("{}", text), "isError", "true") }

// Complaint returns the message of an error response, with its data.
func (m Message) Complaint() string {
	return strings.TrimSpace(Unquote(Get(m.Error, "message")) + " " + Get(m.Error, "data"))
}
