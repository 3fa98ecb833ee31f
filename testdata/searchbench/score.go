package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/search"
	"mcpbudget/tokencount"
)

type result struct {
	query  query
	answer search.Answer
	// rank is that of the first right hit, from 1, and 0 without one.
	rank int
	// shown is true when the answer has the parameters of a right hit.
	shown bool
	took  time.Duration
}

// ask times a search as the fastest of three, which leaves out other programs' use of the machine.
func ask(index *search.Index, q query) result {
	r := result{query: q}
	var times [3]time.Duration
	for i := range times {
		start := time.Now()
		r.answer = index.Search(search.Query{Text: q.Text})
		times[i] = time.Since(start)
	}
	r.took = slices.Min(times[:])

	// Hits are read from the text as a model reads them: a line in column 0, then indented parameters.
	rank, right := 0, false
	for line := range strings.Lines(r.answer.Text) {
		switch line[0] {
		case '#':
		case ' ':
			r.shown = r.shown || right
		default:
			right = slices.Contains(q.Expect, label(r.answer.Hits[rank]))
			rank++
			if right && r.rank == 0 {
				r.rank = rank
			}
		}
	}
	return r
}

func report(results []result, counter *tokencount.Counter) {
	kinds := map[string][]result{}
	var tokens []int
	var times []time.Duration
	for _, r := range results {
		if r.query.Kind != "" {
			kinds[r.query.Kind] = append(kinds[r.query.Kind], r)
		}
		tokens = append(tokens, counter.Count(r.answer.Text))
		times = append(times, r.took.Round(time.Microsecond))
	}
	fmt.Printf("%-12s %7s %6s %6s %6s %11s\n", "kind", "queries", "hit@1", "hit@5", "MRR", "parameters")
	for _, kind := range slices.Sorted(maps.Keys(kinds)) {
		reportRow(kind, kinds[kind])
	}
	reportRow("all", results)
	fmt.Printf("\nanswer tokens: median %d, p95 %d\n", percentile(tokens, 50), percentile(tokens, 95))
	fmt.Printf("search time:   median %s, p95 %s\n", percentile(times, 50), percentile(times, 95))
}

func reportRow(kind string, results []result) {
	var first, topFive, reciprocal, shown float64
	for _, r := range results {
		if r.rank == 0 {
			continue
		}
		reciprocal += 1 / float64(r.rank)
		if r.rank == 1 {
			first++
		}
		if r.rank <= 5 {
			topFive++
		}
		if r.shown {
			shown++
		}
	}
	count := float64(len(results))
	fmt.Printf("%-12s %7d %6.1f %6.1f %6.3f %11.1f\n", kind, len(results), 100*first/count, 100*topFive/count, reciprocal/count, 100*shown/count)
}

// reportMisses never shows a held-out query: once seen, it would be tuned for.
func reportMisses(results []result) {
	fmt.Println()
	for _, r := range results {
		if r.rank == 1 || r.query.part() != "tuning" {
			continue
		}
		var got []string
		for _, hit := range r.answer.Hits[:min(3, len(r.answer.Hits))] {
			got = append(got, label(hit))
		}
		fmt.Printf("rank %d: %q wants %s, got %s\n", r.rank, r.query.Text, strings.Join(r.query.Expect, " "), strings.Join(got, " "))
	}
}

func percentile[T cmp.Ordered](values []T, percent int) T {
	slices.Sort(values)
	return values[(len(values)*percent+99)/100-1]
}
