// Package analyze measures what the configured MCP servers cost, and holds a project to a budget.
// [Audit], [Check] and [Lock] do what the commands of those names do. Their results hold no secret.
//
// Importing this package lets the program re-run itself as a supervisor. So that no server outlives the program,
// each one is started on Unix by a second copy of the running executable, which becomes the supervisor while its
// packages initialise and never reaches main. Packages that initialise before ours do run in that copy.
package analyze

import (
	"context"
	"errors"

	"mcpbudget/analyze/api"
	"mcpbudget/internal/audit"
	"mcpbudget/internal/lint"
	"mcpbudget/internal/selection"
)

// A Report is the result of an audit. Its JSON is the output of `audit --format json`.
// Its fields are those of [api.Report].
type Report struct {
	api.Report
	handle
}

// handle is embedded under this name to keep it unexported. Package rewrite follows it with audit.Of.
type handle = audit.Handle

// Audit connects once to each server that the clients would start, and reports what they cost.
// A bad server or file is part of the report; the error is for bad options or settings, or the end of ctx.
func Audit(ctx context.Context, options Options) (*Report, error) {
	audited, err := audit.Audit(ctx, selection.Options(options))
	if err != nil {
		return nil, err
	}
	return &Report{audited.Report, audited.Handle()}, nil
}

// Search returns what search_tools would answer in a hub of the report's servers, and a comment line for each
// server that could not be measured. A maxResults of 0 takes the default.
func (r *Report) Search(query string, maxResults int) (string, error) {
	audited := audit.Of(r)
	if audited == nil {
		return "", errors.New("only a report that Audit made can be searched")
	}
	return audited.Search(query, maxResults)
}

// Rules lists every kind of finding.
func Rules() []Rule { return lint.Rules() }

// ClientIDs lists the values that Options.Clients takes.
func ClientIDs() []string { return selection.ClientIDs() }

// ClientTitle returns the name that people use for a client. An id that this release does not know stands for itself.
func ClientTitle(id string) string { return selection.ClientTitle(id) }

// ServerNames lists the names of the servers that the options select. It starts nothing.
func ServerNames(options Options) []string { return selection.ServerNames(selection.Options(options)) }
