package workspace

import (
	"cmp"
	"time"

	"mcpbudget/internal/launch"
)

// ProxyLaunch returns the command, with its variables filled in, by which the client starts a wrapped entry or a hub.
func (w *Workspace) ProxyLaunch(server *Server) launch.Spec {
	scratch := *server // Expanding notes unset variables on the server.
	l := launcher{w: w, server: &scratch, environ: w.machine.Environ, spec: launch.Spec{Dir: w.machine.Dir}}
	server.Format.prepare(&l)
	return launch.Spec{Command: l.expand(server.Entry.Command), Env: server.Launch.Env, Dir: server.Launch.Dir}
}

// clientTimeout returns how long the client would wait for the server to start.
func (s *Server) clientTimeout() time.Duration {
	return cmp.Or(s.StartupTimeout, s.Client.startupTimeout)
}
