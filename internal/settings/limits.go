package settings

import "mcpbudget/internal/launch"

// resultLimitsInto reads one limit, or an object of them by glob, in which "*" is the same as the one.
func resultLimitsInto(target *launch.ResultLimits) func(value) {
	read := func(glob string, v value) {
		tokens, ok := wholeNumber(v.json.Raw, 0)
		switch {
		case !ok || launch.CheckMaxResult(tokens) != nil:
			v.want(`a whole number of tokens up to 10,000,000, with 0 for no limit; or such numbers by tool, as in {"*": 2000, "read_*": 0}`)
		case glob == "*":
			target.All = tokens
		case target.ByGlob == nil:
			target.ByGlob = map[string]int{glob: tokens}
		default:
			target.ByGlob[glob] = tokens
		}
	}
	return func(v value) {
		if v.json.IsObject() {
			v.each(read)
		} else {
			read("*", v)
		}
	}
}
