package decide

import (
	"fmt"
	"time"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
)

// obstacleToEditing says why an entry cannot be wrapped, whatever its weight.
func obstacleToEditing(server Facts) string {
	switch {
	case server.Status.LeftOut():
		return fmt.Sprintf("%s: %s", server.Status, server.Reason)
	case server.Status != api.Measured:
		return "not measured: " + server.Reason
	case server.inLazyFile && server.Mode == api.Hub:
		return "already in the hub"
	case server.inLazyFile:
		return "already isolated"
	}
	return server.uneditable
}

// directVerdict is the verdict on a server that would not behave behind the proxy as it does without it.
// It leaves the entry alone, or unwraps it. The result is false for every other server.
func directVerdict(server Facts) (Verdict, bool) {
	obstacle := obstacleToProxy(server)
	if obstacle.Reason == "" || server.inLazyFile || server.uneditable != "" || server.Status == api.Off {
		return Verdict{}, false
	}
	verdict := Verdict{Reason: obstacle.Reason, Figures: server.Figures}
	switch {
	case server.proxy == nil:
		return verdict, server.Status == api.Measured
	case obstacle.Personal && server.Scope == api.ProjectScope && !server.proxy.FromProject:
		// A teammate without the cause would wrap it again.
		verdict.Reason += fmt.Sprintf("; the file is shared, so it stays wrapped until you run `mcpbudget revert --server %s`", plain.Word(server.Name))
	case server.Status == api.Measured:
		verdict.Mode, verdict.Figures = launch.Direct, server.Price(nil)
	default:
		verdict.Mode = launch.Direct
	}
	return verdict, true
}

func obstacleToProxy(server Facts) clients.Obstacle {
	switch {
	case server.Pushes:
		return clients.Obstacle{Reason: "it is a channel, which has to be running to push its messages"}
	case startsTooSlowly(server):
		return clients.Obstacle{Reason: fmt.Sprintf("its start of %s would count against the %s that the client allows a call",
			server.Start.Round(100*time.Millisecond), server.callTimeout)}
	}
	return server.unwrappable
}

// startsTooSlowly reports whether too little of a call's time is left once the call has started the server.
// An entry that is wrapped has more room, so that noise in the measurement does not move it back and forth.
func startsTooSlowly(server Facts) bool {
	allowed := server.callTimeout / 2
	if server.proxy != nil {
		allowed += server.callTimeout / 4
	}
	return server.callTimeout > 0 && server.Start > allowed
}
