package backend

import "mcpbudget/internal/catalog"

// AtRest reports whether the server is served from its stored catalog, and has no reason to start before a call.
func (s *Server) AtRest() bool {
	return s.stored != nil && s.doubt == "" && s.run == nil && !s.mustGreet() && !s.mustRun()
}

// Basis says what the catalog of a server at rest depends on. It looks at files, so it suits only a pool that serves nobody.
func (s *Server) Basis() catalog.Basis { return s.entry.Basis(s.pool.client, s.stored) }
