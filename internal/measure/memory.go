package measure

import (
	"context"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/disk"
)

// A memory holds what the sessions of one run have measured. It goes by entry, and not by launch,
// since a personal entry is launched in another folder for each package.
type memory map[entryKey]outcome

type entryKey struct{ client, file, keys string }

func keyOf(server *clients.Server) entryKey {
	return entryKey{server.Client.ID, server.File.Path, disk.KeyPath(server.Keys)}
}

type memoryKey struct{}

// OncePerEntry returns a context under which sessions, one after another, start each entry's server only once.
func OncePerEntry(ctx context.Context) context.Context {
	return context.WithValue(ctx, memoryKey{}, memory{})
}

func memoryIn(ctx context.Context) memory {
	if known, ok := ctx.Value(memoryKey{}).(memory); ok {
		return known
	}
	return memory{}
}
