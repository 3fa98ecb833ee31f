package migrate

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/jsondoc"
)

// editorReference is how the editors refer to a variable. They do not promise to pass their environment on.
// The other clients either do, or a server that needs more than they pass cannot move.
const editorReference = "${env:%s}"

// passVariables has the client give the hub the variables that its members' entries refer to.
func (hub definition) passVariables(members []string) {
	moved := hub.in.moved().Members()
	if slices.ContainsFunc(members, func(name string) bool { return urlKeyIn(moved[name], hub.in.format) != "" }) {
		hub.forwardNetwork("")
	}
	if hub.in.format.Reference != editorReference {
		return
	}
	opening, closing, _ := strings.Cut(editorReference, "%s")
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

// forwardNetwork has the client give our proxy the variables with which it would reach a remote server itself.
// A list that holds anything but the bearer token's variable is the user's, and stays as it is.
func (def definition) forwardNetwork(bearer string) {
	network, forwarded := def.in.format.NetworkVariables, def.Get(forwardKey)
	switch {
	case network == nil:
	case forwarded == nil:
		def.Add(def.Index("args")+1, forwardKey, "[]").Prepend(def.strings(network)...)
	case forwarded.Len() == 1 && slices.Equal(forwarded.Strings(), []string{bearer}):
		forwarded.Prepend(def.strings(network)...)
	}
}

// dropForwarded turns the variables that a remote server's proxy is given back into what a url entry says.
func (def definition) dropForwarded(bearer string) error {
	network, forwarded := def.in.format.NetworkVariables, def.Get(forwardKey)
	if bearer == "" && (network == nil || forwarded == nil) {
		return nil
	}
	names := forwarded.Strings()
	others := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(network, name) })
	if len(names) != forwarded.Len() || !slices.Equal(others, strings.Fields(bearer)) {
		return fmt.Errorf("%w, because its %s is not what migrate writes", errNoURLForm, forwardKey)
	}
	if bearer == "" {
		def.Delete(forwardKey)
		return nil
	}
	def.Replace(forwardKey, forwarded.At(slices.Index(names, bearer)))
	def.Rename(forwardKey, bearerKey)
	return nil
}
