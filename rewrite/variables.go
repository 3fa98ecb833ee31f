package rewrite

import (
	"fmt"
	"strings"

	"mcpbudget/internal/jsondoc"
)

// editorReference is how the editors refer to a variable. They do not promise to pass their environment on.
// The other clients either do, or a server that needs more than they pass cannot move.
const editorReference = "${env:%s}"

// passVariables has the client give the hub the variables that its members' entries refer to.
func (hub definition) passVariables(members []string) {
	if hub.in.format.Reference != editorReference {
		return
	}
	opening, closing, _ := strings.Cut(editorReference, "%s")
	moved := hub.in.moved().Members()
	for _, member := range members {
		for _, text := range textsIn(moved[member]) {
			for _, rest := range strings.Split(text, opening)[1:] {
				name, _, closed := strings.Cut(rest, closing)
				if !closed || name == "" || hub.Get("env", name) != nil {
					continue
				}
				if env, err := tableAt(hub.Node, []string{"env"}); err == nil {
					env.Add(env.Len(), name, jsondoc.String(fmt.Sprintf(editorReference, name)))
				}
			}
		}
	}
}
