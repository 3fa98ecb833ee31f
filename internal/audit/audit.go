// Package audit puts a report together: it has the servers measured and priced, predicts a default migration,
// and adds the rest of the prompt, the agents, the usage and the findings.
package audit

import (
	"context"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/decide"
	"mcpbudget/internal/lint"
	"mcpbudget/internal/measure"
	"mcpbudget/internal/price"
	"mcpbudget/internal/selection"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/usage"
	"mcpbudget/internal/workspace"
)

// Audit connects once to each server that the clients would start, and reports what they cost.
// A bad server or file is part of the report; the error is for bad options or settings, or the end of ctx.
func Audit(ctx context.Context, options selection.Options) (*Report, error) {
	session, ws, err := measure.Open(options, nil, lint.CheckSettings)
	if err != nil {
		return nil, err
	}
	if err := session.Measure(ctx, ws); err != nil {
		return nil, err
	}
	var transcripts *usage.Transcripts
	if options.Usage || !options.Since.IsZero() {
		transcripts, err = usage.Read(ctx, ws, options.Since)
		if err != nil {
			return nil, err
		}
	}
	defer session.SaveCounts()
	return newReport(session, ws, transcripts), nil
}

// With returns the report that an audit would give if these files had this content, starting nothing.
// Paths have their links resolved, and nil content means that the file is gone.
func (r *Report) With(files map[string][]byte) (*Report, error) {
	return r.again(r.Workspace.Options.View, files)
}

// As returns the report in another view of the user's overrides, starting nothing.
func (r *Report) As(view workspace.View) (*Report, error) { return r.again(view, nil) }

func (r *Report) again(view workspace.View, files map[string][]byte) (*Report, error) {
	ws, err := r.Options().LoadAs(view, files)
	if err != nil {
		return nil, err
	}
	defer r.session.SaveCounts()
	return newReport(r.session, ws, r.transcripts), nil
}

// Under returns the report that an audit would give if the settings had those of these budgets that are Given.
func (r *Report) Under(budget, serverBudget api.Budget) *Report {
	if !budget.Given && !serverBudget.Given {
		return r
	}
	session := *r.session
	session.SetBudgets(settings.Budget(budget), settings.Budget(serverBudget))
	return newReport(&session, r.Workspace, r.transcripts)
}

func newReport(session *measure.Session, ws *workspace.Workspace, transcripts *usage.Transcripts) *Report {
	chosen := session.Settings
	r := &Report{
		Report: api.Report{
			Version: 1, Encoding: chosen.Encoding, Window: chosen.Window, Budget: chosen.Budget.In(chosen.Window),
			ContextBudget: chosen.ContextLimit(), Clients: []*api.Client{}, Root: ws.Root,
		},
		Workspace: ws, Settings: chosen, session: session, transcripts: transcripts,
		pricer:    price.New(ws, chosen, session.Counter),
		decider:   &decide.Decider{Settings: chosen, SharedSettings: session.SharedSettings, Clients: session.Options.Clients},
		rows:      map[*api.Client][]*price.Server{},
		usagePins: map[decide.Choice]map[string]decide.Verdict{},
	}
	r.addServers()
	servers := r.Rows()
	for i, verdict := range r.decider.Fit(r.facts(servers), decide.Choice{}) {
		r.pricer.Predict(servers[i], verdict)
	}
	var byClient [][]*price.Server
	for _, client := range r.Clients {
		addUp(client, r.rows[client])
		client.Agents = r.agents(client)
		byClient = append(byClient, r.rows[client])
	}
	if transcripts != nil {
		r.Usage = transcripts.Attribute(r.Rows())
		r.explainUsagePins()
	}
	r.markUnreadable()
	if len(r.Clients) == 0 {
		r.Searched = ws.Searched
	}
	prompts := r.addContexts()
	r.Findings = lint.Findings(lint.Input{
		Workspace: ws, Options: session.Options, Clients: byClient, Prompts: prompts, Usage: r.Usage, Transcripts: transcripts,
		Settings: chosen, Counter: session.Counter, Pricer: r.pricer, Decider: r.decider,
	})
	return r
}

// addServers gives each selected server a priced row. The others of its hub are priced too, since they share its cost.
func (r *Report) addServers() {
	options, hubs := r.Options(), map[price.HubID]bool{}
	for _, source := range r.Workspace.Servers {
		if hub, inHub := price.HubOf(source); inHub && options.Selects(source) {
			hubs[hub] = true
		}
	}
	var offers []price.Offer
	for _, source := range r.Workspace.Servers {
		if hub, _ := price.HubOf(source); options.Selects(source) || hubs[hub] {
			offers = append(offers, price.Offer{Source: source, Catalog: r.session.Result(source).Catalog})
		}
	}
	for _, row := range r.pricer.Rows(offers) {
		if options.Selects(row.Source) {
			result, client := r.session.Result(row.Source), r.client(row.Source.Client)
			row.Status, row.Reason, row.Doubt = result.Status, result.Reason, string(result.Doubt)
			r.rows[client] = append(r.rows[client], row)
		}
	}
}

// markUnreadable marks the totals that lack a file.
func (r *Report) markUnreadable() {
	for _, problem := range r.Options().Problems(r.Workspace) {
		if !problem.Fatal {
			continue
		}
		r.Unreadable = true
		if client, err := clients.ByID(problem.Client); err == nil {
			r.client(client).Complete = false
		}
	}
}
