package usage

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"mcpbudget/internal/paths"
)

// Claude Code saves a large result to a file, and gives its model one of two notices in its place:
//
//	<persisted-output>\nOutput too large (58.6KB). Full output saved to: PATH\n…
//	Error: result (199,995 characters across 13,333 lines) exceeds maximum allowed tokens. Output has been saved to PATH.\n…
const (
	previewNotice = "<persisted-output>"
	refusalNotice = "Error: result ("
	savedFolder   = "tool-results"
	// maxNotice is the most that a notice takes in a transcript, with its preview of 2 KB escaped.
	maxNotice = 16 << 10
)

func isNotice(text string) bool {
	return strings.HasPrefix(text, previewNotice) || strings.HasPrefix(text, refusalNotice)
}

// savedSize returns the size of the result that text is the notice of: its file's, or the one stated if that is gone.
func (s *scan) savedSize(text string) (size int64, saved bool) {
	if !isNotice(text) {
		return 0, false
	}
	statement, _, _ := strings.Cut(strings.TrimPrefix(text, previewNotice+"\n"), "\n")
	_, stated, _ := strings.Cut(statement, "(")
	_, path, found := strings.Cut(statement, " saved to")
	if !found {
		return 0, false
	}
	// A server can write a notice too, so only Claude Code's own folders are looked at.
	path = filepath.Clean(strings.TrimSuffix(strings.TrimLeft(path, ": "), "."))
	if filepath.Base(filepath.Dir(path)) == savedFolder && paths.Within(s.top, path) {
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			return info.Size(), true
		}
	}
	return parseSize(stated)
}

// parseSize reads the start of "58.6KB" or "199,995 characters".
func parseSize(text string) (size int64, ok bool) {
	unit := strings.TrimLeft(text, "0123456789,.")
	number, err := strconv.ParseFloat(strings.ReplaceAll(text[:len(text)-len(unit)], ",", ""), 64)
	for power, name := range []string{"KB", "MB", "GB"} {
		if strings.HasPrefix(strings.TrimSpace(unit), name) {
			number *= float64(int64(1) << (10 * (power + 1)))
		}
	}
	const mostBelievable = 1 << 32
	return int64(number), err == nil && number < mostBelievable
}
