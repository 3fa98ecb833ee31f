package search

import (
	"cmp"
	"slices"
)

// Only this many of the tools whose words match best are judged more closely.
const shortlist = 60

type candidate struct {
	*entry
	score float32
}

// rank returns the best tools for a query, best first. within is a server, or nil for all.
func (x *Index) rank(text string, within *server, limit int) []*entry {
	r := x.parse(text)
	named := x.namedServers(r)
	key := fold(text)
	best := make([]candidate, 0, max(limit, shortlist))
	for i, score := range x.match(r) {
		e := &x.entries[i]
		if e.Call == text {
			score += 4 * exactScore
		} else if e.isSpelt(key) {
			score += exactScore
		}
		if score > 0 && e.isIn(within) {
			best = keepBest(best, candidate{e, score * (1 + namedServerBoost*named[e.server.number])})
		}
	}
	for i := range best {
		best[i].score *= x.fit(r, best[i].entry)
	}
	slices.SortStableFunc(best, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	hits := make([]*entry, min(limit, len(best)))
	for i := range hits {
		hits[i] = best[i].entry
	}
	return hits
}

// keepBest inserts a candidate in a list that is sorted by falling score, and drops the last if the list is full.
func keepBest(best []candidate, next candidate) []candidate {
	if last := len(best) - 1; len(best) == cap(best) {
		if next.score <= best[last].score {
			return best
		}
		best = best[:last]
	}
	at := len(best)
	for at > 0 && best[at-1].score < next.score {
		at--
	}
	return slices.Insert(best, at, next)
}

// match returns each tool's BM25F score, in which a word of the query counts by its best option.
func (x *Index) match(r *request) []float32 {
	scores, best := make([]float32, len(x.entries)), make([]float32, len(x.entries))
	var matched []int32
	for _, c := range r.concepts {
		for _, option := range c.options {
			weight := c.weight * option.weight * x.rarity[option.term]
			for _, p := range x.postingsOf(option.term) {
				if best[p.tool] == 0 {
					matched = append(matched, p.tool)
				}
				score := weight * p.strength
				best[p.tool] = max(best[p.tool], score) + secondOption*min(best[p.tool], score)
			}
		}
		for _, tool := range matched {
			scores[tool] += best[tool]
			best[tool] = 0
		}
		matched = matched[:0]
	}
	return scores
}

// namedServers says, from 0 to 1, how surely the query names each server.
func (x *Index) namedServers(r *request) []float32 {
	named := make([]float32, len(x.servers))
	for number, server := range x.servers {
		for _, t := range server.terms {
			named[number] += r.meant[t] * x.serverWords[t] / float32(len(server.terms))
		}
	}
	return named
}

// fit is the factor by which a tool suits a query beyond sharing words with it.
func (x *Index) fit(r *request, e *entry) float32 {
	fit := (1 + nameCoverBoost*x.coverage(e.name, r)) * (1 + summaryCoverBoost*x.coverage(e.summaryTerms, r))
	fit *= r.agreement(e.action)
	if e.action&looks != 0 && r.many != e.many {
		fit *= numberMismatch
	}
	if e.deprecated {
		fit *= deprecatedFactor
	}
	if len(e.name) > 1 && slices.ContainsFunc(r.identifiers, e.isSpelt) {
		fit *= quotedNameFactor
	}
	return fit
}

// coverage is the share of terms, by rarity, that the query accounts for. It tells get_issue from get_issue_link.
// What follows "by", as in getIssueById, is an argument that a query need not name.
func (x *Index) coverage(terms []term, r *request) float32 {
	if at := slices.Index(terms, x.words["by"]); at > 0 {
		terms = terms[:at]
	}
	var covered, all, byPhrase float32
	phraseEnd := 0
	for at, t := range terms {
		sense := x.sense(t)
		if at >= phraseEnd {
			byPhrase = 0
		}
		for _, phrase := range sense.phrases {
			if r.meant[phrase] > byPhrase && x.startsWith(terms[at:], phrase) {
				byPhrase, phraseEnd = r.meant[phrase], at+len(x.senses[phrase].parts)
			}
		}
		if !sense.stop {
			covered += x.rarity[t] * min(max(r.meant[t], byPhrase)*coverGain, 1)
			all += x.rarity[t]
		}
	}
	if all == 0 {
		return 0
	}
	return covered / all
}

// agreement is the factor for a tool that does one thing when the query asks for another.
func (r *request) agreement(done action) float32 {
	switch {
	case done == 0 || r.action&done != 0 || (r.action == 0 && done&looks != 0):
		return 1
	case r.laterActions&done != 0:
		return otherAction
	case done == deletes:
		return unaskedDelete
	case r.action == 0:
		return unaskedWrite
	case (r.action&looks != 0) == (done&looks != 0):
		return otherAction
	}
	return oppositeAction
}
