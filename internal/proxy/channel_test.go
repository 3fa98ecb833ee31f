package proxy

import "testing"

func TestAChannelIsStartedWithoutACall(t *testing.T) {
	t.Parallel()
	_, c := wrapped(t, "channel", "--mode", "passthrough")
	contains(t, c.legacy("{}").hear("notifications/claude/channel").Params, "hello")
}
