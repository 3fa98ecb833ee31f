//go:build !darwin && !(linux && (amd64 || arm64))

package replay

import "time"

// These systems have no fast start: Start.Launch is always nil.

func appendStamp(text []byte, _ string, _ Check) ([]byte, time.Time) { return text, time.Time{} }

func readFile(string) []byte { return nil }
