package audit

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/catalog"
	"mcpbudget/internal/settings"
	"mcpbudget/internal/userdir"
	"mcpbudget/internal/workspace"
	"mcpbudget/tokencount"
)

// An audit holds what outlives one Report, so that With can make others from the same measurements.
type audit struct {
	options  Options
	settings settings.Settings
	// sharedSettings are the project's alone.
	sharedSettings settings.Settings
	store          catalog.Store
	counter        *tokencount.Counter
	// outcomes are by catalog.Key.
	outcomes map[string]outcome
	// transcripts is nil unless the options ask for usage.
	transcripts *transcripts
}

// Audit connects once to each server that the clients would start, and reports what they cost.
// A bad server or file is part of the report; the error is for bad options or settings, or the end of ctx.
func Audit(ctx context.Context, options Options) (*Report, error) {
	a, ws, err := newAudit(options, nil)
	if err != nil {
		return nil, err
	}
	if a.measure(ctx, ws); ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if a.transcripts, err = options.readTranscripts(ctx, ws); err != nil {
		return nil, err
	}
	defer a.saveCounts()
	return a.report(ws), nil
}

// newAudit reads the files and the settings, with overlay standing in for the disk.
func newAudit(options Options, overlay map[string][]byte) (*audit, *workspace.Workspace, error) {
	if options.Window < 0 || options.Timeout < 0 {
		return nil, nil, errors.New("the window and the timeout must be positive")
	}
	ws, err := options.Load(overlay)
	if err != nil {
		return nil, nil, err
	}
	a := &audit{options: options, store: catalog.Store{Dir: userdir.CacheIn(ws.Options.Machine.Home)}, outcomes: map[string]outcome{}}
	if a.settings, err = options.loadSettings(ws); err != nil {
		return nil, nil, err
	}
	options.SharedOnly = true
	// Loading the same file with the user's has reported what is wrong in it.
	a.sharedSettings, _ = options.loadSettings(ws)
	a.counter, err = tokencount.New(a.settings.Encoding)
	return a, ws, err
}

// loadSettings returns the settings that hold in ws, under the options' overrides.
func (o Options) loadSettings(ws *workspace.Workspace) (settings.Settings, error) {
	loaded, err := settings.Load(settings.Sources{Dir: ws.Options.Machine.Dir, Root: ws.Root, SharedOnly: o.SharedOnly, Machine: &ws.Options.Machine})
	loaded.Encoding = cmp.Or(o.Encoding, loaded.Encoding)
	loaded.Window = cmp.Or(o.Window, loaded.Window)
	return loaded, errors.Join(err, checkRuleIDs(loaded))
}

// With returns the report that an audit would give if these files had this content, starting nothing.
// Paths have their links resolved, and nil content means that the file is gone.
func (r *Report) With(files map[string][]byte) (*Report, error) {
	ws, err := r.audit.options.Load(files)
	if err != nil {
		return nil, err
	}
	defer r.audit.saveCounts()
	return r.audit.report(ws), nil
}

// Options returns the options that the report was made with.
func (r *Report) Options() Options { return r.audit.options }

func (a *audit) report(ws *workspace.Workspace) *Report {
	r := &Report{
		Report:  api.Report{Version: 1, Encoding: a.settings.Encoding, Window: a.settings.Window, Budget: a.settings.Budget.In(a.settings.Window), Root: ws.Root},
		Clients: []*Client{}, Workspace: ws, Settings: a.settings, audit: a,
	}
	for _, source := range a.needed(ws) {
		client := r.client(source.Client)
		client.Servers = append(client.Servers, a.row(source))
	}
	for _, client := range r.Clients {
		r.price(client)
		client.Servers = slices.DeleteFunc(client.Servers, func(server *Server) bool { return !a.options.Selects(server.Source) })
	}
	r.predict()
	for _, client := range r.Clients {
		client.total()
		client.Agents = r.agents(client)
	}
	r.addUsage(a.transcripts)
	r.Findings = rankFindings(r.problems(), r.selectedAgentFindings(), r.serverFindings())
	if len(r.Clients) == 0 {
		r.Searched = ws.Searched
	}
	return r
}

// client returns the report's entry for a client, adding it if need be.
func (r *Report) client(source *workspace.Client) *Client {
	at := slices.IndexFunc(r.Clients, func(client *Client) bool { return client.Client == source.ID })
	if at >= 0 {
		return r.Clients[at]
	}
	client := &Client{clientData: api.Client{Client: source.ID, Title: source.Title, DefersWhole: source.DefersWholeDefinitions(), Complete: true}}
	if source.Defers {
		client.Deferred, client.Lazy.Deferred = new(0), new(0)
	}
	r.Clients = append(r.Clients, client)
	return client
}

func (c *Client) total() {
	for _, server := range c.Servers {
		c.Figures = c.Plus(server.Figures)
		c.Lazy = c.Lazy.Plus(server.Lazy)
		c.Complete = c.Complete && server.Status != Failed && server.Status != NeedsAuth
	}
	order := []Status{Measured, Failed, NeedsAuth, Off, Shadowed}
	slices.SortStableFunc(c.Servers, func(a, b *Server) int {
		return cmp.Or(slices.Index(order, a.Status)-slices.Index(order, b.Status), b.Loaded-a.Loaded, b.Tokens-a.Tokens, strings.Compare(a.Name, b.Name))
	})
}

// problems returns what is wrong in the selected files as findings, and marks the totals that lack a file.
func (r *Report) problems() []Finding {
	findings := []Finding{}
	for _, problem := range r.Workspace.Problems {
		options := r.audit.options
		otherServer := problem.Server != "" && !allows(options.Servers, problem.Server)
		if otherServer || !options.Covers(r.Workspace, problem.File) {
			continue
		}
		finding := Finding{
			Rule: problem.Rule, Severity: Warning, Message: problem.Message, File: problem.File, Line: problem.Line,
			Fix: problem.Fix, Client: problem.Client, Server: problem.Server,
		}
		if problem.Fatal {
			finding.Severity = Error
			r.Unreadable = true
			for _, client := range workspace.Clients() {
				if client.ID == problem.Client {
					r.client(client).Complete = false
				}
			}
		}
		if problem.Fatal || !r.Settings.Off[problem.Rule] {
			findings = append(findings, finding)
		}
	}
	return findings
}
