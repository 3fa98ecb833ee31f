package report

import (
	"mcpbudget/analyze"
	"mcpbudget/internal/running"
	"mcpbudget/rewrite"
)

// Audit writes an audit as json, markdown, html or sarif, and in any other format as a table.
func Audit(s Screen, result *analyze.Report, format string, options AuditOptions) error {
	switch format {
	case "json":
		return writeJSON(s, result)
	case "markdown":
		auditMarkdown(s, result, options)
		return nil
	case "html":
		return writeHTML(s, result, AuditOptions{BareCommand: options.BareCommand})
	case "sarif":
		return writeSARIF(s, result.Findings, result.Root)
	}
	return auditTable(s, result, options)
}

// Check writes the gate's result as json, markdown, github or sarif, and in any other format as a table.
func Check(s Screen, result *analyze.CheckResult, format string) error {
	switch format {
	case "json":
		return writeJSON(s, result)
	case "markdown":
		checkMarkdown(s, result)
		return nil
	case "github":
		checkGitHub(s, result)
		return nil
	case "sarif":
		return writeSARIF(s, result.Findings, result.Root)
	}
	return checkTable(s, result)
}

// Plan writes a plan as json or markdown, and in any other format as a table.
func Plan(s Screen, plan *rewrite.Plan, format string) error {
	switch format {
	case "json":
		return writeJSON(s, plan)
	case "markdown":
		planMarkdown(s, plan)
		return nil
	}
	return planTable(s, plan)
}

// Lock writes what lock did as json, and in any other format as a table.
func Lock(s Screen, result *analyze.LockResult, format string) error {
	if format == "json" {
		return writeJSON(s, result)
	}
	lockTable(s, result)
	return nil
}

// Status writes the servers' modes, the running proxies and the cache as json, and in any other format as a table.
func Status(s Screen, result *analyze.Report, proxies []running.Proxy, format, cacheDir string) error {
	if format == "json" {
		return writeJSON(s, struct {
			*analyze.Report
			Proxies []running.Proxy `json:"proxies"`
		}{result, proxies})
	}
	return statusTable(s, result, proxies, cacheDir)
}
