package lint

import (
	"fmt"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/price"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/usage"
)

var largeResults = Rule{
	ID: "large-results", Summary: "A tool's results are large enough for a limit to pay",
	run: eachMeasured(findLargeResults),
}

// worthALimit is how many tokens a tool's results must have had beyond the limit, since a limit costs a definition and turns.
const worthALimit = 5000

func findLargeResults(p *pass, server *price.Server) {
	if p.Usage == nil || !p.fromConfigs() {
		return
	}
	limit := usage.LargeResult
	choice := decide.Choice{Remote: server.Source.Launch.Remote(), MaxResult: &limit}
	current := p.Pricer.Complete(server.Source.Proxy, server.Name)
	if current == nil && !p.Decider.Decide(p.Pricer.Facts(server), choice).Mode.Wrapped() {
		return
	}
	limited := p.Pricer.Surface(server.Offer, &launch.Proxy{Mode: launch.Passthrough, MaxResult: launch.ResultLimits{All: limit}})
	var sizes, limits []string
	for _, tool := range server.Tools {
		route, _ := limited.Direct(tool.Name)
		results := tool.Results
		if results == nil || results.LargeTokens-results.Large*limit < worthALimit || route.MaxResult == 0 ||
			(current != nil && current.MaxResult.Covers(tool.Name)) {
			continue
		}
		size := fmt.Sprintf("%s gave %s of about %s tokens", label(tool.Name), plain.Count(results.Large, "result"), plain.Number(results.LargeTokens/results.Large))
		if results.Large > 1 {
			size += " on average"
		}
		if results.SavedToFiles > 0 {
			size += fmt.Sprintf(" (%s saved to a file and not sent)", plain.Number(results.SavedToFiles))
		}
		sizes = append(sizes, size)
		limits = append(limits, fmt.Sprintf("%s: %d", jsondoc.String(plain.Line(launch.Literal(tool.Name))), limit))
	}
	if sizes == nil {
		return
	}
	fix := fmt.Sprintf("Unless your work needs them whole, add `\"servers\": {%s: {\"maxResult\": {%s}}}` to %s",
		jsondoc.String(plain.Line(server.Name)), strings.Join(limits, ", "), settings.FileName)
	if current == nil || server.Source.Include != nil {
		fix += ", and run " + p.migrateCommand(server, choice)
	}
	p.add(server, "", api.Finding{
		Severity: api.Note, Fix: fix + ".",
		Message: fmt.Sprintf("In %s, %s. Under a limit, each would be a preview of under %s tokens, plus what the model asks for.",
			label(server.Name), strings.Join(sizes, "; "), plain.Number(limit/2)),
	})
}
