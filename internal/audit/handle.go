package audit

import "mcpbudget/analyze/api"

// A Handle leads from a public report back to the audit that made it. Package analyze embeds one under an unexported
// name, so only Of can follow it. It holds a function, which reflection cannot see through, because the workspace
// behind it holds resolved secrets.
type Handle struct{ open func() *Report }

func (h Handle) audited() *Report {
	if h.open == nil {
		return nil
	}
	return h.open()
}

// Of returns the audit behind an *analyze.Report, or nil if no audit made that report.
func Of(public interface{ audited() *Report }) *Report { return public.audited() }

// Public returns the part of the report that callers may see, and the way back.
func (r *Report) Public() (api.Report, Handle) {
	public := r.Report
	public.Clients = make([]*api.Client, len(r.Clients))
	for i, client := range r.Clients {
		shown := client.publicClient
		shown.Servers = make([]*api.Server, len(client.Servers))
		for j, server := range client.Servers {
			shown.Servers[j] = new(server.Server)
		}
		public.Clients[i] = &shown
	}
	return public, Handle{func() *Report { return r }}
}
