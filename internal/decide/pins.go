package decide

import (
	"cmp"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
)

const (
	// maxDailyTools is how many of the most-called tools are considered, pinned already or not.
	maxDailyTools = 5
	// A tool that is called under a tenth as often as the first is not a daily one.
	rarestDailyTool = 10
)

// TakesPins reports whether a pin changes anything in this mode.
func TakesPins(mode launch.Mode) bool { return mode.Wrapped() && mode != launch.Passthrough }

// PinByUsage pins the daily tools of one client's servers, as far as room, the tokens that they may load together,
// allows. It returns the verdicts on the servers that get pins, by index.
func (d *Decider) PinByUsage(servers []Facts, choice Choice, room int) map[int]Verdict {
	verdicts := d.Fit(servers, choice)
	for i, server := range servers {
		room -= verdicts[i].Loaded
		if server.Mode == api.Hub && server.Status == api.Measured {
			// A pin takes a server out of its hub, so the first one also pays for an entry of its own.
			mode := cmp.Or(d.askedMode(server, choice), d.settingsFor(server).Mode, launch.Outline)
			verdicts[i] = Verdict{Mode: mode, Reason: "it has daily tools"}
		}
	}
	picked := map[int][]string{}
	for _, tool := range DailyTools(servers, func(i int) launch.Mode { return verdicts[i].Mode }) {
		server, before := servers[tool.Server], verdicts[tool.Server]
		after := before
		after.Pin = append(slices.Clone(before.Pin), launch.Literal(tool.Name))
		after = d.priced(server, after)
		// A tool that is listed whole already costs nothing more.
		cost, budget := after.Loaded-before.Loaded, d.Settings.BudgetOf(server.Name)
		if cost != 0 && cost <= room && (!budget.Given || after.Loaded <= budget.In(d.Settings.Window)) {
			room -= cost
			verdicts[tool.Server] = after
			picked[tool.Server] = append(picked[tool.Server], tool.Name)
		}
	}
	pinned := map[int]Verdict{}
	for i, tools := range picked {
		verdicts[i].Reason += "; pins what you call most: " + plain.Line(strings.Join(tools, ", "))
		pinned[i] = verdicts[i]
	}
	return pinned
}

// A DailyTool is one of the tools that the user calls most, with the index of its server.
type DailyTool struct {
	*api.Tool
	Server int
}

// DailyTools returns the most-called tools of the servers whose mode takes pins, most called first.
// It does not look at what is pinned now, so a second migration picks the same.
func DailyTools(servers []Facts, modeOf func(index int) launch.Mode) []DailyTool {
	var tools []DailyTool
	most := 0
	for i, server := range servers {
		for j, tool := range server.Tools {
			if TakesPins(modeOf(i)) && *tool.Calls > 0 && tool.Dropped == "" {
				tools, most = append(tools, DailyTool{&server.Tools[j], i}), max(most, *tool.Calls)
			}
		}
	}
	tools = slices.DeleteFunc(tools, func(tool DailyTool) bool { return *tool.Calls*rarestDailyTool < most })
	slices.SortFunc(tools, func(a, b DailyTool) int {
		return cmp.Or(*b.Calls-*a.Calls, a.Listed-b.Listed,
			cmp.Compare(servers[a.Server].Name, servers[b.Server].Name), cmp.Compare(a.Name, b.Name))
	})
	return tools[:min(len(tools), maxDailyTools)]
}
