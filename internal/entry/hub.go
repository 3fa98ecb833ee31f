package entry

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/sjson"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/splice"
)

// NewHub returns a hub's entry as JSON. It has a type if one of the entries that it replaces had one.
func NewHub(format *clients.Format, command string, args []string, members []*splice.Node) string {
	// sjson cannot fail here: the keys are ours, and the values are JSON.
	hub := "{}"
	if slices.ContainsFunc(members, func(member *splice.Node) bool { return member.Get(format.TypeKey) != nil }) {
		hub, _ = sjson.Set(hub, format.TypeKey, "stdio")
	}
	hub, _ = sjson.SetRaw(hub, "command", jsondoc.String(command))
	hub, _ = sjson.SetRaw(hub, "args", splice.List(args))
	return hub
}

// editorReference is how the editors refer to a variable. They do not promise to pass their environment on.
// The other clients either do, or a server that needs more than they pass cannot move to a hub.
const editorReference = "${env:%s}"

// PassVariables has the client give a hub the variables that its members' entries refer to.
func (e Entry) PassVariables(members []*splice.Node) {
	if slices.ContainsFunc(members, func(member *splice.Node) bool { return urlKeyIn(member, e.Format) != "" }) {
		e.forwardNetwork("")
	}
	if e.Format.Reference != editorReference {
		return
	}
	opening, closing, _ := strings.Cut(editorReference, "%s")
	for _, member := range members {
		for _, text := range member.AllStrings() {
			for _, rest := range strings.Split(text, opening)[1:] {
				name, _, closed := strings.Cut(rest, closing)
				if !closed || name == "" || e.Get("env", name) != nil {
					continue
				}
				env := e.TableAt("env")
				if env != nil {
					env.Add(env.Len(), name, jsondoc.String(fmt.Sprintf(editorReference, name)))
				}
			}
		}
	}
}
