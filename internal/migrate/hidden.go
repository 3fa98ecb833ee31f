package migrate

import (
	"fmt"

	"mcpbudget/internal/launch"
)

// noteLostSwitches warns when the plan hides tools from a client whose switches for single tools we cannot honour.
func (m *migration) noteLostSwitches(e *entry) {
	if e.goal == e.now || (e.goal != launch.ToolSearch && e.goal != launch.Hub) {
		return
	}
	for _, reader := range e.readers {
		// In another client's file it is shown outlines.
		if client := reader.Client; client.HasToolSwitches && reader.Format == client.Format {
			m.plan.note(fmt.Sprintf("%s's switches and approvals for single tools will stop applying to the tools that tool search or a hub hides. "+
				"They keep working under --mode outline or names, without --hub.", client.Title))
		}
	}
}
