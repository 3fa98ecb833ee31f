//go:build !linux

package proxyconfig

// A notifier exists only on Linux. Elsewhere, events can come later than the change, so every check looks at every file.
type notifier struct{}

func newNotifier([]string) *notifier { return nil }
func (*notifier) quiet() bool        { return false }
func (*notifier) close()             {}
