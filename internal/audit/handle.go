package audit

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

// Handle returns the way back to r.
func (r *Report) Handle() Handle { return Handle{func() *Report { return r }} }
