package entry

import (
	"fmt"
	"slices"
	"strings"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/lists"
)

// forwardNetwork has the client give our proxy the variables with which it would reach a remote server itself.
// A list that holds anything but the bearer token's variable is the user's, and stays as it is.
func (e Entry) forwardNetwork(bearer string) {
	network, forwarded := e.Format.NetworkVariables, e.Get(clients.ForwardKey)
	switch {
	case network == nil:
	case forwarded == nil:
		e.Add(e.Index("args")+1, clients.ForwardKey, "[]").Prepend(e.strings(network)...)
	case forwarded.Len() == 1 && slices.Equal(forwarded.Strings(), []string{bearer}):
		forwarded.Prepend(e.strings(network)...)
	}
}

// dropForwarded turns the variables that a remote server's proxy is given back into what a url entry says.
func (e Entry) dropForwarded(bearer string) error {
	network, forwarded := e.Format.NetworkVariables, e.Get(clients.ForwardKey)
	if bearer == "" && (network == nil || forwarded == nil) {
		return nil
	}
	names := forwarded.Strings()
	others := lists.Without(names, network...)
	if len(names) != forwarded.Len() || !slices.Equal(others, strings.Fields(bearer)) {
		return fmt.Errorf("%w, because its %s is not what migrate writes", ErrNoURLForm, clients.ForwardKey)
	}
	if bearer == "" {
		e.Delete(clients.ForwardKey)
		return nil
	}
	e.Replace(clients.ForwardKey, forwarded.At(slices.Index(names, bearer)))
	e.Rename(clients.ForwardKey, clients.BearerKey)
	return nil
}
