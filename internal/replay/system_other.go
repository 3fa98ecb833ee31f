//go:build !darwin && !(linux && (amd64 || arm64))

package replay

import "time"

// These systems have no fast start: Start.Launch is always nil.

// Look finds no file.
func Look(string, Check) (stamp string, changed time.Time) { return "", time.Time{} }

func readFile(string) []byte { return nil }
