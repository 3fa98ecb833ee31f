package search

import "slices"

// addPhrases offers the meaning of each phrase of the vocabulary through the words that carry it.
func (x *Index) addPhrases(r *request) {
	for start := range r.concepts {
		for _, phrase := range x.sense(r.concepts[start].term).phrases {
			words := x.wordsOf(phrase, r.concepts[start:])
			if words == nil {
				continue
			}
			words[0].action |= x.senses[phrase].action
			carriers := slices.DeleteFunc(slices.Clone(words), func(c *concept) bool { return x.sense(c.term).stop })
			if len(carriers) == 0 {
				carriers = words[:1]
			}
			for _, c := range carriers {
				c.inPhrase, c.idiom = true, c.idiom || len(carriers) < len(words)
				if !c.value {
					c.weight = max(c.weight, verbWeight)
				}
				x.offerWithLinks(c, phrase, 1/(1+phraseSharing*float32(len(carriers)-1)))
			}
		}
	}
}

// wordsOf returns the concepts that make up a phrase, which starts with the first, or nil if the rest is missing.
// A few stop words may come between its words, and any few words before a particle.
func (x *Index) wordsOf(phrase term, concepts []concept) []*concept {
	const widestGap = 3
	words, next := []*concept{&concepts[0]}, 1
	for _, part := range x.senses[phrase].parts[1:] {
		sense, end := &x.senses[part], min(next+widestGap+1, len(concepts))
		for next < end && concepts[next].term != part && (sense.particle || (!sense.stop && x.sense(concepts[next].term).stop)) {
			next++
		}
		if next == end || concepts[next].term != part {
			return nil
		}
		words = append(words, &concepts[next])
		next++
	}
	return words
}

// expand gives each concept its options, and fills in what the query means as a whole.
func (x *Index) expand(r *request) {
	r.meant = make([]float32, x.count)
	for at := range r.concepts {
		c := &r.concepts[at]
		if c.term != unknown && r.meant[c.term] > 0 {
			c.weight *= repeatWeight
		}
		c.weight /= 1 + float32(at)*lateness
		r.meant[c.term] = valueWeight
		x.offerOwn(c, r.action)
		if at == 0 {
			continue
		}
		if before := &r.concepts[at-1]; x.words[before.word+c.word] != before.term {
			x.offerWithLinks(before, x.words[before.word+c.word], joinedWeight)
			x.offerWithLinks(c, x.words[before.word+c.word], joinedWeight)
		}
	}
	for _, c := range r.concepts {
		for i, o := range c.options {
			if o.term != c.term && r.meant[o.term] > 0 {
				c.options[i].weight *= reuseWeight
			}
		}
	}
	for _, c := range r.concepts {
		for _, o := range c.options {
			if c.value {
				o.weight *= c.weight
			}
			r.meant[o.term] = max(r.meant[o.term], o.weight)
		}
	}
}

// offerOwn offers what a word means by itself.
func (x *Index) offerOwn(c *concept, asked action) {
	weight := float32(1)
	if c.idiom {
		weight = idiomWeight
	}
	if asked&deletes != 0 {
		if undoing := x.find("un" + c.word); x.isUsed(undoing) {
			x.offer(c, undoing, weight)
			weight *= undoneWeight
		}
	}
	x.offerWithLinks(c, c.term, weight)
	if c.value || x.sense(c.term).stop {
		return
	}
	if x.words[c.word] == unknown || !x.isUsed(c.term) {
		for _, longer := range x.completions(c.word) {
			x.offer(c, longer, prefixWeight)
		}
	}
}

// offerWithLinks offers a term and those that the vocabulary links it to.
func (x *Index) offerWithLinks(c *concept, t term, weight float32) {
	x.offer(c, t, weight)
	for _, number := range x.sense(t).links {
		link := x.links[number]
		for _, other := range link.to {
			// A rare synonym is no better evidence than the common word that was written.
			x.offer(c, other, weight*link.weight*min(x.rarity[t]/x.rarity[other], 1))
		}
	}
}

// offer makes a term an option, if any tool uses it.
func (x *Index) offer(c *concept, t term, weight float32) {
	if len(x.postingsOf(t)) == 0 {
		return
	}
	if at := slices.IndexFunc(c.options, func(o option) bool { return o.term == t }); at >= 0 {
		c.options[at].weight = max(c.options[at].weight, weight)
	} else {
		c.options = append(c.options, option{t, weight})
	}
}
