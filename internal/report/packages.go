package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"mcpbudget/analyze"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/plain"
	"mcpbudget/rewrite"
)

// A Package is what a command found in one folder of a monorepo. It has a Result, an Error or both.
type Package[Result any] struct {
	// Path leads from the working folder to Dir, with slashes.
	Path   string  `json:"path"`
	Dir    string  `json:"-"`
	Result *Result `json:"result,omitempty"`
	Error  string  `json:"error,omitempty"`
}

// failure is the package's Error as a finding.
func (p Package[Result]) failure() analyze.Finding {
	return analyze.Finding{
		Rule: clients.UnreadableConfig, Severity: analyze.Error, File: p.Dir, Message: p.Error, Fix: "Mend that, and run the command again.",
	}
}

// writePackages writes JSON as one document, and any other format package by package.
func writePackages[Result any](s Screen, packages []Package[Result], format string, write func(*Result) error) error {
	if format == "json" {
		return writeJSON(s, struct {
			Version  int               `json:"version"`
			Packages []Package[Result] `json:"packages"`
		}{1, packages})
	}
	for _, p := range packages {
		if format == "markdown" {
			fmt.Fprintf(s, "# Package %s\n\n", markdownText(p.Path))
		} else {
			fmt.Fprintln(s, s.paint(bold, "== Package "+plain.Line(p.Path)))
		}
		if p.Result != nil {
			if err := write(p.Result); err != nil {
				return err
			}
		}
		switch {
		case p.Error == "":
		case format == "markdown":
			fmt.Fprintf(s, "**Error:** %s\n", markdownText(p.Error))
		case format == "github":
			gitHubAnnotation(s, p.failure(), p.Dir)
		default:
			s.paragraph("Error: ", p.Error)
		}
		fmt.Fprintln(s)
	}
	return nil
}

// AuditPackages is Audit for the packages below top. A finding that several share is given with the first.
func AuditPackages(s Screen, top string, packages []Package[analyze.Report], format string, options AuditOptions) error {
	all, seen := &analyze.Report{}, map[analyze.Finding]bool{}
	for _, p := range packages {
		if p.Result == nil {
			all.Findings = append(all.Findings, p.failure())
			continue
		}
		r := p.Result
		r.Findings = slices.DeleteFunc(r.Findings, func(finding analyze.Finding) bool { return seen[finding] })
		for _, finding := range r.Findings {
			seen[finding] = true
		}
		all.Findings = append(all.Findings, r.Findings...)
		all.Encoding, all.Window, all.Budget = cmp.Or(all.Encoding, r.Encoding), cmp.Or(all.Window, r.Window), cmp.Or(all.Budget, r.Budget)
		for _, client := range r.Clients {
			titled := *client
			titled.Title += " in " + plain.Line(p.Path)
			if r.Budget != all.Budget {
				titled.Title += " (its own budget is " + plain.Number(r.Budget) + ")"
			}
			all.Clients = append(all.Clients, &titled)
		}
	}
	if format == "html" || format == "sarif" {
		all.Root = top
		return Audit(s, all, format, options)
	}
	return writePackages(s, packages, format, func(r *analyze.Report) error { return Audit(s, r, format, options) })
}

// placedIn returns findings whose paths, which were from a package's folder, are absolute.
func placedIn(dir string, findings []analyze.Finding) []analyze.Finding {
	findings = slices.Clone(findings)
	for i, finding := range findings {
		if !filepath.IsAbs(finding.File) {
			findings[i].File = filepath.Join(dir, finding.File)
		}
	}
	return findings
}

// CheckPackages is Check for the packages below top. It ends with the packages that did not pass.
func CheckPackages(s Screen, top string, packages []Package[analyze.CheckResult], format string) error {
	var findings []analyze.Finding
	var failed []string
	for _, p := range packages {
		if p.Result == nil {
			findings = append(findings, p.failure())
		} else {
			findings = append(findings, placedIn(p.Result.Root, p.Result.Findings)...)
		}
		if p.Result == nil || p.Result.Outcome != analyze.Pass {
			failed = append(failed, p.Path)
		}
	}
	if format == "sarif" {
		return writeSARIF(s, findings, top)
	}
	err := writePackages(s, packages, format, func(r *analyze.CheckResult) error {
		placed := *r
		placed.Findings = placedIn(r.Root, r.Findings)
		// The path of a package's file outside a checkout is from the working folder.
		placed.Root = top
		return Check(s, &placed, format)
	})
	if format != "json" {
		fmt.Fprintf(s, "%s of %s passed.\n", plain.Number(len(packages)-len(failed)), plain.Count(len(packages), "package"))
		for _, path := range failed {
			if format == "markdown" {
				path = markdownText(path)
			}
			fmt.Fprintf(s, "- %s did not.\n", plain.Line(path))
		}
	}
	return err
}

// LockPackages is Lock for several packages.
func LockPackages(s Screen, packages []Package[analyze.LockResult], format string) error {
	return writePackages(s, packages, format, func(r *analyze.LockResult) error { return Lock(s, r, format) })
}

// PlanPackages is Plan for several packages. The warning about teammates comes first, and once.
func PlanPackages(s Screen, packages []Package[rewrite.Plan], format string) error {
	at := slices.IndexFunc(packages, func(p Package[rewrite.Plan]) bool { return p.Result != nil && p.Result.Warning != "" })
	if at >= 0 && format != "json" {
		s.warning(packages[at].Result.Warning, format)
	}
	return writePackages(s, packages, format, func(plan *rewrite.Plan) error {
		shown := *plan
		shown.Warning = ""
		return Plan(s, &shown, format)
	})
}

func (s Screen) warning(text, format string) {
	if format == "markdown" {
		fmt.Fprintln(s, markdownFix(text))
	} else {
		s.paragraph("", text)
	}
	fmt.Fprintln(s)
}
