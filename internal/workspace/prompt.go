package workspace

import (
	"mcpbudget/internal/clients"
	"mcpbudget/internal/prompt"
)

// Prompt is that of the client, read in this workspace. It is safe for concurrent use.
func (w *Workspace) Prompt(client *clients.Client, inUse bool) *prompt.Prompt {
	w.mu.Lock()
	defer w.mu.Unlock()
	return client.Prompt(w.env, inUse)
}
