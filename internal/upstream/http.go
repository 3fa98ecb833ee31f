package upstream

import (
	"context"
	"errors"

	"mcpbudget/internal/launch"
)

// dialRemote returns the transport to a remote server. ctx limits the dialling alone.
func dialRemote(context.Context, launch.Spec) (transport, error) {
	return nil, errors.New("unimplemented")
}
