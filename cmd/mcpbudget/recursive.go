package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"mcpbudget/analyze"
	"mcpbudget/internal/measure"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/report"
	"mcpbudget/internal/selection"
)

// bindRecursive declares --recursive.
func bindRecursive(cmd *cobra.Command) *bool {
	return cmd.Flags().BoolP("recursive", "r", false, "every package at or below this folder that has a config")
}

// A tour runs one command in each package of a monorepo.
type tour[Result any] struct {
	// run returns the result in one folder. Its error is an exitStatus if the result says all.
	run func(ctx context.Context, options analyze.Options) (*Result, error)
	// isEmpty, which may be nil, reports whether a result is not worth showing beside others.
	isEmpty func(*Result) bool
	// edits is true when each file has to belong to one visit: the personal ones to the first, and a package's to its own.
	edits bool
	show  func(screen report.Screen, top string, packages []report.Package[Result]) error
}

// visits returns the options for each folder. The working folder comes first, with the personal files if any are read.
func (t tour[Result]) visits(options analyze.Options, top string, packages []string) []analyze.Options {
	var visits []analyze.Options
	options.Dir = top
	if !options.SharedOnly || len(packages) == 0 {
		visits = append(visits, options)
		packages = slices.DeleteFunc(packages, func(dir string) bool { return dir == top || options.Scope == analyze.UserScope })
	}
	if t.edits {
		options.Scope = analyze.ProjectScope
	}
	for _, dir := range packages {
		options.Dir, options.Package = dir, true
		visits = append(visits, options)
	}
	return visits
}

// take visits every folder, shows the results, and ends with the highest of their exit statuses.
func (t tour[Result]) take(cmd *cobra.Command, options analyze.Options) error {
	ctx := measure.OncePerEntry(cmd.Context())
	top, dirs, err := selection.Options(options).Packages(ctx)
	if err != nil {
		return err
	}
	var packages []report.Package[Result]
	var worst exitStatus
	var unknownServer error
	for _, visit := range t.visits(options, top, dirs) {
		result, err := t.run(ctx, visit)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if errors.Is(err, selection.ErrNoServer) {
			unknownServer = cmp.Or(unknownServer, err)
			continue
		}
		path, _ := paths.Below(top, visit.Dir)
		found := report.Package[Result]{Path: filepath.ToSlash(path), Dir: visit.Dir, Result: result}
		status, said := errors.AsType[exitStatus](err)
		if err != nil && !said {
			found.Error, status = err.Error(), exitFailed
		}
		packages, worst = append(packages, found), max(worst, status)
	}
	if len(packages) == 0 {
		return unknownServer
	}
	worthShowing := slices.DeleteFunc(slices.Clone(packages), func(p report.Package[Result]) bool {
		return p.Error == "" && t.isEmpty != nil && t.isEmpty(p.Result)
	})
	if len(worthShowing) == 0 {
		worthShowing = packages[:1]
	}
	err = report.To(os.Stdout, func(screen report.Screen) error { return t.show(screen, top, worthShowing) })
	if err == nil && worst != 0 {
		return worst
	}
	return err
}
