package search

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The words of a query after these are ignored.
const queryWords = 96

// A request is a query as ranking understands it.
type request struct {
	concepts []concept
	// terms is parallel to concepts.
	terms []term
	// action is what the first verb or question word asks for, and 0 without one.
	action action
	// many is true when the query speaks of several things.
	many bool
	// keys are the folded parts of the query that may be a tool's name.
	keys []string
}

// A concept is one word of a query, with the terms that a tool may use for it.
type concept struct {
	word   string
	weight float32
	// value is true for what looks like an argument, such as a path or a title, and not like a need.
	value bool
	// inPhrase is true when the word means something else with its neighbours than alone.
	inPhrase bool
	options  []option
}

// An option is a term, and how nearly, from 0 to 1, it means what the user wrote.
type option struct {
	term   term
	weight float32
}

func (c *concept) offer(t term, weight float32) {
	if at := slices.IndexFunc(c.options, func(o option) bool { return o.term == t }); at >= 0 {
		c.options[at].weight = max(c.options[at].weight, weight)
	} else {
		c.options = append(c.options, option{t, weight})
	}
}

func (x *Index) parse(text string) *request {
	r := &request{keys: []string{fold(text)}}
	chunks := strings.Fields(text)
	// In a few keywords every word is meant. In a sentence, some are the arguments of the call to come.
	sentence := len(chunks) > 3
	quoted := false
	for at, chunk := range chunks {
		quoted = quoted || strings.IndexAny(chunk, "\"'“‘`") == 0
		bare := strings.Trim(chunk, "\"'“”‘’`()[]{}<>,;:!?.")
		if strings.ContainsAny(bare, "_-/.") || at > 0 && hasUpper(bare) && !startsUpper(bare) {
			r.keys = append(r.keys, fold(bare))
		}
		opened := len(r.terms) > 0 && x.sense(r.terms[len(r.terms)-1]).opener
		x.addChunk(r, bare, sentence, sentence && at > 0 && (quoted || opened))
		quoted = quoted && !strings.ContainsAny(chunk[1:], "\"'”’`")
	}
	x.addPhrases(r)
	for at := range r.concepts {
		x.addOptions(r, at)
	}
	x.readIntent(r)
	return r
}

// addChunk adds the words of one run of text without spaces.
func (x *Index) addChunk(r *request, chunk string, sentence, value bool) {
	if hint := typeOfValue(chunk); hint != "" && (sentence || hint == "url") {
		for _, word := range x.appendWords(nil, hint) {
			r.add(word, x.find(word), hintWeight, true)
		}
		value = true
	}
	value = value || sentence && strings.ContainsAny(chunk, "-_") && strings.ContainsFunc(chunk, unicode.IsDigit)
	if before, after, found := strings.Cut(strings.ReplaceAll(chunk, "’", "'"), "'"); found && len(after) <= 2 {
		chunk = before
	}
	for _, word := range x.appendWords(nil, chunk) {
		t, weight := x.find(word), float32(1)
		switch {
		case x.namesServer(t) && t >= term(len(x.senses)):
		case value || sentence && unicode.IsDigit(rune(word[0])):
			weight = valueWeight
		case x.sense(t).stop:
			weight = stopWeight
		}
		if t != unknown || value || sentence && startsUpper(chunk) && len(r.terms) > 0 && !x.namesServer(x.correct(word)) {
			r.add(word, t, weight, value)
		} else {
			x.addUnknown(r, word, sentence)
		}
	}
}

// addUnknown adds a word that neither the tools nor the vocabulary have: a slip, or two words run together.
func (x *Index) addUnknown(r *request, word string, sentence bool) {
	weight := float32(1)
	if sentence {
		weight = guessWeight
	}
	corrected := unknown
	if !strings.ContainsFunc(word, func(r rune) bool { return unicode.IsDigit(r) || isUnspaced(r) }) {
		corrected = x.correct(word)
	}
	if halves := x.halves(word, x.isUsed); corrected == unknown && halves != nil {
		r.add("", halves[0], weight, false)
		r.add(word, halves[1], weight, false)
		return
	}
	r.add(word, corrected, weight, false)
}

func (r *request) add(word string, t term, weight float32, value bool) {
	if len(r.terms) < queryWords {
		r.terms = append(r.terms, t)
		r.concepts = append(r.concepts, concept{word: word, weight: weight, value: value})
	}
}

// typeOfValue returns words for the kind of thing that a literal is, or "" for an ordinary word.
func typeOfValue(chunk string) string {
	extension := strings.TrimPrefix(path.Ext(chunk), ".")
	switch {
	case strings.Contains(chunk, "://") || strings.HasPrefix(chunk, "www."):
		return "url"
	case strings.IndexByte(chunk, '@') > 0 && extension != "":
		return "email"
	case len(chunk) > 1 && chunk[0] == '#' && unicode.IsLetter(rune(chunk[1])):
		return "channel"
	case slices.Contains([]string{"com", "org", "net", "io", "dev", "edu", "gov"}, extension):
		return "website"
	case len(extension) > 1 && len(extension) <= 4 && unicode.IsLower(rune(extension[0])) && (extension != "js" || !startsUpper(chunk)):
		return "file " + extension
	case strings.IndexAny(chunk, "/~") == 0 || strings.Contains(chunk, `:\`):
		return "directory"
	case strings.Contains(chunk, "/"):
		return "/"
	}
	return ""
}

func hasUpper(text string) bool { return strings.ContainsFunc(text, unicode.IsUpper) }

func startsUpper(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsUpper(first)
}

func (x *Index) namesServer(t term) bool {
	return slices.ContainsFunc(x.servers, func(s server) bool { return slices.Contains(s.terms, t) })
}

// addPhrases offers the meaning of each phrase of the vocabulary through the words that make it up.
func (x *Index) addPhrases(r *request) {
	for at, t := range r.terms {
		for _, phrase := range x.sense(t).phrases {
			places := x.placesOf(phrase, r.terms, at)
			if places == nil {
				continue
			}
			if r.action == 0 && !slices.ContainsFunc(r.terms[:at], x.isVerb) {
				r.action = x.senses[phrase].action
			}
			carriers := slices.DeleteFunc(slices.Clone(places), func(at int) bool { return x.sense(r.terms[at]).stop })
			if len(carriers) == 0 {
				carriers = places[:1]
				r.concepts[at].weight = 1
			}
			for _, at := range carriers {
				r.concepts[at].inPhrase = true
				x.offerWithLinks(&r.concepts[at], phrase, 1/(1+phraseSharing*float32(len(carriers)-1)), 1)
			}
		}
	}
}

// placesOf returns where the words of a phrase that starts at terms[start] are, or nil if it is not there.
func (x *Index) placesOf(phrase term, terms []term, start int) []int {
	const widestGap = 3
	parts := x.senses[phrase].parts
	places := []int{start}
	for _, part := range parts[1:] {
		next := places[len(places)-1] + 1
		end := min(next+widestGap+1, len(terms))
		for next < end && terms[next] != part && (x.senses[part].particle || x.sense(terms[next]).stop && !x.senses[part].stop) {
			next++
		}
		if next == end || terms[next] != part {
			return nil
		}
		places = append(places, next)
	}
	return places
}

func (x *Index) addOptions(r *request, at int) {
	c, t := &r.concepts[at], r.terms[at]
	if slices.Contains(r.terms[:at], t) && t != unknown {
		c.weight *= repeatWeight
	}
	c.weight /= 1 + float32(at)*lateness
	links := float32(1)
	if c.inPhrase {
		links = inPhraseWeight
	}
	x.offerWithLinks(c, t, 1, links)
	if len(x.postingsOf(t)) == 0 && !x.sense(t).stop && !c.value || x.words[c.word] == unknown && !c.value {
		for _, longer := range x.completions(c.word) {
			c.offer(longer, prefixWeight)
		}
	}
	if at > 0 && c.word != "" && r.concepts[at-1].word != "" {
		if joined := x.words[r.concepts[at-1].word+c.word]; joined != unknown && joined != r.terms[at-1] {
			x.offerWithLinks(&r.concepts[at-1], joined, joinedWeight, 1)
			x.offerWithLinks(c, joined, joinedWeight, 1)
		}
	}
}

// offerWithLinks offers a term and those that the vocabulary links it to, if any tool uses them.
func (x *Index) offerWithLinks(c *concept, t term, weight, links float32) {
	if len(x.postingsOf(t)) > 0 {
		c.offer(t, weight)
	}
	for _, number := range x.sense(t).links {
		link := x.links[number]
		for _, other := range link.to {
			if len(x.postingsOf(other)) > 0 {
				// A rare synonym is no better evidence than the common word that was written.
				excess := max(x.rarity[other]/x.rarity[t]-1, 0)
				c.offer(other, weight*links*link.weight/(1+excess*rarityCap))
			}
		}
	}
}

func (x *Index) isVerb(t term) bool { return x.sense(t).action != 0 }

func (x *Index) readIntent(r *request) {
	for at, t := range r.terms {
		c := &r.concepts[at]
		if c.value {
			continue
		}
		if r.action == 0 && (at == 0 || !c.inPhrase && !isPlural(c.word) && !strings.HasSuffix(c.word, "ed")) {
			r.action = x.sense(t).action
		}
		r.many = r.many || isPlural(c.word) && !x.sense(t).stop && !x.namesServer(t)
	}
	r.many = r.many || r.action == lists
}
