package search

import (
	"cmp"
	"slices"
)

// Only this many of the tools whose words match best are judged more closely.
const shortlist = 60

type candidate struct {
	tool  int
	score float32
}

// rank returns the best tools for a query, best first.
func (x *Index) rank(text string, within, limit int) []*Tool {
	r := x.parse(text)
	scores, affinity := x.match(r)
	named := x.namedServers(r)
	var candidates []candidate
	for tool, score := range scores {
		entry := &x.entries[tool]
		if within != anyServer && entry.server != within {
			continue
		}
		if x.tools[tool].Call == text || x.spells(r.keys[0], entry) {
			score += exactScore
			if x.tools[tool].Call == text {
				score += exactScore
			}
		}
		if score > 0 {
			score += affinityWeight * affinity[entry.server]
			candidates = keepBest(candidates, candidate{tool, score * (1 + namedServerBoost*named[entry.server])}, max(limit, shortlist))
		}
	}
	meant := x.meanings(r)
	for i := range candidates {
		candidates[i].score *= x.fit(r, meant, &x.entries[candidates[i].tool])
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	hits := make([]*Tool, min(limit, len(candidates)))
	for i := range hits {
		hits[i] = &x.tools[candidates[i].tool]
	}
	return hits
}

// keepBest inserts a candidate in a list of at most limit, which is sorted by falling score.
func keepBest(best []candidate, next candidate, limit int) []candidate {
	if len(best) == limit {
		if next.score <= best[limit-1].score {
			return best
		}
		best = best[:limit-1]
	}
	at := len(best)
	for at > 0 && best[at-1].score < next.score {
		at--
	}
	return slices.Insert(best, at, next)
}

// match scores each tool by the best option of each concept, and each server by the best of its tools for each.
func (x *Index) match(r *request) (scores, affinity []float32) {
	scores, affinity = make([]float32, len(x.tools)), make([]float32, len(x.servers))
	best, serverBest := make([]float32, len(x.tools)), make([]float32, len(x.servers))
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
			server := x.entries[tool].server
			serverBest[server] = max(serverBest[server], best[tool])
			scores[tool] += best[tool]
			best[tool] = 0
		}
		for server, score := range serverBest {
			affinity[server] += score
		}
		clear(serverBest)
		matched = matched[:0]
	}
	return scores, affinity
}

// namedServers says, from 0 to 1, how surely the query names each server.
// A name that other servers' tools also use as a word, such as "memory", is less sure.
func (x *Index) namedServers(r *request) []float32 {
	written := map[term]float32{}
	for _, c := range r.concepts {
		for _, option := range c.options {
			if option.weight >= sameWeight {
				written[option.term] = max(written[option.term], option.weight)
			}
		}
	}
	named := make([]float32, len(x.servers))
	for number, server := range x.servers {
		for _, t := range server.terms {
			if written[t] == 0 {
				continue
			}
			var own, all float32
			for _, p := range x.postingsOf(t) {
				all += p.strength
				if slices.Contains(x.servers[x.entries[p.tool].server].terms, t) {
					own += p.strength
				}
			}
			named[number] += written[t] * own / all / float32(len(server.terms))
		}
	}
	return named
}

// meanings says how nearly the query holds each term.
func (x *Index) meanings(r *request) map[term]float32 {
	meant := make(map[term]float32, 128)
	for _, c := range r.concepts {
		for _, option := range c.options {
			weight := option.weight
			if c.value {
				weight *= c.weight
			}
			meant[option.term] = max(meant[option.term], weight)
		}
	}
	return meant
}

// fit is the factor by which a tool suits a query beyond sharing words with it.
func (x *Index) fit(r *request, meant map[term]float32, entry *entry) float32 {
	fit := 1 + nameCoverBoost*x.coverage(entry.name, meant, r.action&entry.action != 0)
	fit *= 1 + summaryCoverBoost*x.coverage(entry.summary, meant, false)
	fit *= 1 + pairBoost*x.sharedPairs(r.terms, entry)
	fit *= agreement(r.action, entry.action)
	if entry.action&looks != 0 && r.many != entry.many {
		fit *= numberMismatch
	}
	if entry.deprecated {
		fit *= deprecatedFactor
	}
	if len(entry.name) > 1 && slices.ContainsFunc(r.keys[1:], func(key string) bool { return x.spells(key, entry) }) {
		fit *= quotedNameFactor
	}
	return fit
}

// coverage is the share of terms, by rarity, that the query accounts for. It tells get_issue from get_issue_link.
func (x *Index) coverage(terms []term, meant map[term]float32, sameAction bool) float32 {
	var covered, all, byPhrase float32
	phraseEnd := 0
	for at, t := range terms {
		sense := x.sense(t)
		if at >= phraseEnd {
			byPhrase = 0
		}
		for _, phrase := range sense.phrases {
			if x.startsWith(terms[at:], phrase) && meant[phrase] > byPhrase {
				byPhrase, phraseEnd = meant[phrase], at+len(x.senses[phrase].parts)
			}
		}
		if sense.stop {
			continue
		}
		share := max(meant[t], byPhrase)
		if sameAction && sense.action != 0 {
			share, sameAction = max(share, impliedVerb), false
		}
		covered += x.rarity[t] * min(share*coverGain, 1)
		all += x.rarity[t]
	}
	return covered / max(all, 1e-6)
}

// sharedPairs grows from 0 towards 1 with the neighbouring words of a query that are neighbours in a tool too.
func (x *Index) sharedPairs(query []term, entry *entry) float32 {
	var count float32
	previous := unknown
	for _, t := range query {
		if x.sense(t).stop {
			continue
		}
		if previous != unknown && (x.hasPair(entry.name, previous, t) || x.hasPair(entry.summary, previous, t)) {
			count++
		}
		previous = t
	}
	return count / (count + 1)
}

func (x *Index) hasPair(terms []term, first, second term) bool {
	previous := unknown
	for _, t := range terms {
		if previous == first && t == second {
			return true
		}
		if !x.sense(t).stop {
			previous = t
		}
	}
	return false
}

// agreement is the factor for a tool that does one thing when the query asks for another.
func agreement(wanted, done action) float32 {
	switch {
	case done == 0:
		return unknownAction
	case wanted&done != 0:
		return 1
	case done == deletes:
		return unaskedDelete
	case wanted == 0 && done&looks != 0:
		return 1
	case wanted == 0:
		return unaskedWrite
	case (wanted&looks != 0) == (done&looks != 0):
		return otherAction
	}
	return oppositeAction
}
