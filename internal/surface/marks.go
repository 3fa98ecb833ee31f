package surface

import (
	"fmt"
	"slices"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/wire"
)

// A client acts on a tool's other fields only while the tool is listed, and new fields keep coming.
// So a tool is hidden only if each of its fields is on one of these lists.
var (
	harmlessFields = []string{"name", "title", "description", "inputSchema", "outputSchema", "icons"}
	// The meta-tools take over readOnlyHint, openWorldHint and, in a hub, destructiveHint.
	harmlessAnnotations = []string{"title", "readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint", "category", "conditions"}
	// These globs match the keys of _meta that servers' frameworks keep for themselves.
	harmlessMeta = []string{"fastmcp", "_fastmcp", "com.mongodb/*", "anthropic/searchHint"}
)

// Marked reports whether a tool has a field that keeps even a hub from hiding it.
func Marked(tool *catalog.Tool) bool { return mark(tool, true) != "" }

// mark says why a tool has to keep its name although no rule names it, or returns "".
// A hub hides destructive tools too: listing them would cost ten times as much as the hub itself.
func mark(tool *catalog.Tool, hub bool) string {
	if tool.Destructive && !hub {
		return "it is marked destructive"
	}
	for field, value := range wire.Members(tool.Raw) {
		if key := unknownIn(field, value); key != "" {
			return fmt.Sprintf("a client may act on its %.80q", key)
		}
	}
	return ""
}

// unknownIn returns the first part of a tool's field that is not known to be harmless, or "".
func unknownIn(field, value string) string {
	var harmless func(key, value string) bool
	switch {
	case value == "null" || slices.Contains(harmlessFields, field):
		return ""
	case field == "annotations":
		harmless = func(key, _ string) bool { return slices.Contains(harmlessAnnotations, key) }
	case field == "_meta":
		harmless = func(key, _ string) bool { return launch.Match(harmlessMeta, key) }
	case field == "execution":
		harmless = func(key, value string) bool { return key == "taskSupport" && value == `"forbidden"` }
	default:
		return field
	}
	for key, member := range wire.Members(value) {
		if !harmless(key, member) {
			return field + "." + key
		}
	}
	return ""
}

// NeedsClient says what in a tool's _meta makes tool search list it whole, or returns "".
func NeedsClient(tool *catalog.Tool) string {
	switch {
	case NeedsApproval(tool):
		return "it needs the user's approval each time"
	case hasInterface(tool):
		return "it has a user interface"
	}
	return ""
}

// NeedsApproval reports whether a tool's server wants the user asked at every call.
func NeedsApproval(tool *catalog.Tool) bool {
	return wire.Get(tool.Meta, "anthropic/requiresUserInteraction") == "true"
}

func hasInterface(tool *catalog.Tool) bool {
	for key := range wire.Members(tool.Meta) {
		if key == "ui" || key == "ui/resourceUri" || key == "openai/outputTemplate" {
			return true
		}
	}
	return false
}

// hintsOf returns the annotations that warn of any of these tools, for the meta-tool that calls them.
func hintsOf(routes []Route) (hints []string) {
	for _, hint := range []string{"destructiveHint", "openWorldHint"} {
		if slices.ContainsFunc(routes, func(route Route) bool { return wire.Get(route.Tool.Raw, "annotations", hint) == "true" }) {
			hints = append(hints, hint, "true")
		}
	}
	return hints
}
