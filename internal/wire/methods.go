package wire

// The notifications that several packages act on.
const (
	Cancelled        = "notifications/cancelled"
	ToolsChanged     = "notifications/tools/list_changed"
	PromptsChanged   = "notifications/prompts/list_changed"
	ResourcesChanged = "notifications/resources/list_changed"
)
