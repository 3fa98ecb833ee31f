package search

import (
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// The words of a query after these are ignored.
	queryWords = 96
	// In a few keywords every word is meant. In a sentence, some are filler or the arguments of the call to come.
	sentenceWords = 4
	// Above this in Index.serverWords, a word is a product's name and nothing else.
	sureServer = 0.9
)

// A request is a query as ranking understands it.
type request struct {
	concepts []concept
	sentence bool
	// meant says how nearly the query holds each term, by which it is indexed.
	meant []float32
	// action is what the first verb or question word asks for, and laterActions what any others do.
	action, laterActions action
	// many is true when the query speaks of several things.
	many bool
	// identifiers are the folded parts of the query that look like a tool's name.
	identifiers []string
}

// A concept is one word of a query, with the terms that a tool may use for it.
type concept struct {
	word   string
	term   term
	weight float32
	// value is true for what looks like an argument, such as a path or a title, and not like a need.
	value bool
	// inPhrase is true for a word of a phrase, and idiom if that changes its meaning, as "out" does in "log out".
	inPhrase, idiom bool
	// action is that of the phrase that starts with the word.
	action  action
	options []option
}

// An option is a term, and how nearly, from 0 to 1, it means what the user wrote.
type option struct {
	term   term
	weight float32
}

func (r *request) add(word string, t term, weight float32, value bool) {
	if len(r.concepts) < queryWords {
		r.concepts = append(r.concepts, concept{word: word, term: t, weight: weight, value: value})
	}
}

func (x *Index) parse(text string) *request {
	chunks := strings.Fields(text)
	r := &request{sentence: len(chunks) >= sentenceWords}
	quoted := false
	for at, chunk := range chunks[:min(len(chunks), queryWords)] {
		quoted = quoted || strings.IndexAny(chunk, "\"'“‘`") == 0
		bare := strings.Trim(chunk, "\"'“”‘’`()[]{}<>,;:!?.")
		if strings.ContainsAny(bare, "_-/.") || (strings.ContainsFunc(bare, unicode.IsUpper) && !startsUpper(bare)) {
			r.identifiers = append(r.identifiers, fold(bare))
		}
		opened := len(r.concepts) > 0 && x.sense(r.concepts[len(r.concepts)-1].term).opener
		x.addChunk(r, bare, r.sentence && at > 0 && (quoted || opened))
		quoted = quoted && !strings.ContainsAny(chunk[1:], "\"'”’`")
	}
	x.addPhrases(r)
	x.readIntent(r)
	x.expand(r)
	return r
}

// addChunk adds the words of one run of text without spaces.
func (x *Index) addChunk(r *request, chunk string, value bool) {
	if kind, literal := kindOfValue(chunk); literal && (r.sentence || kind == "url") {
		for _, word := range x.appendWords(nil, kind) {
			r.add(word, x.find(word), hintWeight, true)
		}
		value = true
	}
	if before, after, found := strings.Cut(strings.ReplaceAll(chunk, "’", "'"), "'"); found && len(after) <= 2 {
		chunk = before
	}
	proper := r.sentence && len(r.concepts) > 0 && startsUpper(chunk)
	for _, word := range x.appendWords(nil, chunk) {
		switch t := x.find(word); {
		case len(r.concepts) == queryWords:
			return
		case t != unknown || value:
			r.add(word, t, x.weigh(t, r.sentence, value), value)
		default:
			x.addUnknown(r, word, proper)
		}
	}
}

func (x *Index) weigh(t term, sentence, value bool) float32 {
	switch sense := x.sense(t); {
	case x.serverWords[t] > sureServer: // a product's name counts even inside a URL
		return 1
	case sense.stop:
		return stopWeight
	case value:
		return valueWeight
	case sense.common && sentence:
		return commonWeight
	case sense.action != 0:
		return verbWeight
	}
	return 1
}

// addUnknown adds a word that neither the tools nor the vocabulary have: a slip, or words run together.
// A proper noun can be a slip only for a server's name.
func (x *Index) addUnknown(r *request, word string, proper bool) {
	trust := float32(1)
	if r.sentence {
		trust = guessWeight
	}
	meant := []term{x.correct(word)}
	switch parts := split(word, x.words, x.isUsed); {
	case proper && x.serverWords[meant[0]] == 0:
		meant[0] = unknown
	case meant[0] == unknown && parts != nil:
		meant = parts
	}
	for _, t := range meant {
		r.add(word, t, trust*x.weigh(t, r.sentence, false), false)
	}
}

// kindOfValue reports whether a chunk is a literal, such as a path or an id, and gives words for its kind.
func kindOfValue(chunk string) (kind string, literal bool) {
	extension := strings.TrimPrefix(path.Ext(chunk), ".")
	variable, _, _ := strings.Cut(chunk, "=")
	switch {
	case strings.Contains(chunk, "://") || strings.HasPrefix(chunk, "www."):
		return "url", true
	case isIssueKey(chunk):
		return "issue", true
	case strings.Contains(variable, "_") && startsUpper(variable) && variable == strings.ToUpper(variable):
		return "environment variable", true
	case strings.IndexByte(chunk, '@') > 0 && extension != "":
		return "email", true
	case len(chunk) > 1 && chunk[0] == '#' && unicode.IsLetter(rune(chunk[1])):
		return "channel", true
	case slices.Contains([]string{"com", "org", "net", "io", "dev", "edu", "gov"}, extension):
		return "website", true
	case extension == "js" && startsUpper(chunk): // a framework, such as Next.js
		return "", false
	case len(extension) > 1 && len(extension) <= 4 && unicode.IsLower(rune(extension[0])):
		return "file " + extension, true
	case strings.IndexAny(chunk, "/~") == 0 || strings.Contains(chunk, `:\`):
		return "directory", true
	}
	numbered := strings.ContainsAny(chunk, "-_#") && strings.ContainsFunc(chunk, unicode.IsDigit)
	return "", numbered || strings.Contains(chunk, "/") || !strings.ContainsFunc(chunk, unicode.IsLetter)
}

// isIssueKey recognises the ids that issue trackers give, such as PAY-12.
func isIssueKey(chunk string) bool {
	project, number, _ := strings.Cut(chunk, "-")
	return len(project) > 1 && startsUpper(project) && project == strings.ToUpper(project) && strings.IndexFunc(number, unicode.IsDigit) == 0
}

func startsUpper(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsUpper(first)
}

// readIntent finds what the verbs ask for, and whether of one thing or many.
func (x *Index) readIntent(r *request) {
	// A verb is due until the first word that is no stop word. Later, "updates" and "updated" are not verbs.
	due := true
	for _, c := range r.concepts {
		if c.value {
			continue
		}
		sense := x.sense(c.term)
		asked := c.action
		if asked == 0 && (sense.stop || !isPlural(c.word)) && (due || (!c.inPhrase && !sense.noun && !strings.HasSuffix(c.word, "ed"))) {
			asked = sense.action
		}
		if r.action == 0 {
			r.action = asked
		} else if !sense.stop {
			r.laterActions |= asked
		}
		r.many = r.many || (isPlural(c.word) && !sense.stop && x.serverWords[c.term] == 0)
		due = due && (sense.stop || x.serverWords[c.term] > sureServer)
	}
	r.many = r.many || r.action == lists
}
