package launch

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
)

// ReadResult is the name of our tool that reads the results over a limit.
// ReadResultAside takes its place where a server has a tool of that name.
const (
	ReadResult      = "read_result"
	ReadResultAside = Program + "_" + ReadResult
)

// IsReader reports whether name is one of those two.
func IsReader(name string) bool { return name == ReadResult || name == ReadResultAside }

// ResultLimits say about how many tokens a tool's result may have. A limit of 0 is none.
type ResultLimits struct {
	// All is for the tools that no glob of ByGlob matches.
	All    int
	ByGlob map[string]int
}

// mostMaxResult is far more than any model takes in.
const mostMaxResult = 10_000_000

// CheckMaxResult refuses a limit that is out of range.
func CheckMaxResult(tokens int) error {
	if tokens < 0 || tokens > mostMaxResult {
		return errors.New("--max-result must be a number of tokens up to 10,000,000, or 0 for no limit")
	}
	return nil
}

// Any reports whether some tool may have a limit.
func (l ResultLimits) Any() bool {
	return l.All > 0 || slices.ContainsFunc(slices.Collect(maps.Values(l.ByGlob)), func(tokens int) bool { return tokens > 0 })
}

// Covers reports whether a tool has a limit or was exempted by a glob.
func (l ResultLimits) Covers(tool string) bool {
	return l.All > 0 || Match(slices.Collect(maps.Keys(l.ByGlob)), tool)
}

// For returns a tool's limit. Of the globs that match, the one that spells out most of the name counts.
func (l ResultLimits) For(tool string) int {
	var matching []string
	for glob := range l.ByGlob {
		if Match([]string{glob}, tool) {
			matching = append(matching, glob)
		}
	}
	if matching == nil {
		return l.All
	}
	literal := func(glob string) int { return len(glob) - strings.Count(glob, "*") - strings.Count(glob, "?") }
	return l.ByGlob[slices.MinFunc(matching, func(a, b string) int {
		return cmp.Or(literal(b)-literal(a), len(a)-len(b), strings.Compare(a, b))
	})]
}
