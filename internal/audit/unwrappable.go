package audit

import (
	"fmt"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/workspace"
)

// directVerdict is the verdict on a server that would not behave behind the proxy as it does without it.
// It leaves the entry alone, or unwraps it. The result is false for every other server.
func (r *Report) directVerdict(server *Server) (Verdict, bool) {
	source, obstacle := server.Source, obstacleToProxy(server)
	if obstacle.Reason == "" || source.Via != nil || source.Uneditable != "" || source.State == workspace.Off {
		return Verdict{}, false
	}
	verdict := Verdict{Reason: obstacle.Reason, Figures: server.Figures}
	switch {
	case source.Proxy == nil:
		return verdict, server.Status == Measured
	case obstacle.Personal && source.Scope == workspace.Project:
		// A teammate without the cause would wrap it again.
		verdict.Reason += fmt.Sprintf("; the file is shared, so it stays wrapped until you run `mcpbudget revert --server %s`", plain.Word(server.Name))
	case server.Status == Measured:
		verdict.Mode, verdict.Figures = string(launch.Direct), r.Cost(server, nil)
	default:
		verdict.Mode = string(launch.Direct)
	}
	return verdict, true
}

func obstacleToProxy(server *Server) workspace.Obstacle {
	source := server.Source
	switch {
	case server.Catalog == nil:
	case server.Catalog.Pushes():
		return workspace.Obstacle{Reason: "it is a channel, which has to be running to push its messages"}
	case startEatsCall(server.Catalog.Start, source.CallTimeout, source.Proxy != nil):
		return workspace.Obstacle{Reason: fmt.Sprintf("its start of %s would count against the %s that the client allows a call",
			server.Catalog.Start.Round(100*time.Millisecond), source.CallTimeout)}
	}
	return source.Unwrappable
}

// startEatsCall reports whether too little of a call's time is left once the call has started the server.
// An entry that is wrapped has more room, so that noise in the measurement does not move it back and forth.
func startEatsCall(start, callTimeout time.Duration, wrapped bool) bool {
	allowed := callTimeout / 2
	if wrapped {
		allowed += callTimeout / 4
	}
	return callTimeout > 0 && start > allowed
}
