package search

// These were fitted to the tuning halves of the sets in docs/search.md. Check a change on the held-out halves.

// What one use of a word counts for in each field of a tool.
const (
	nameWeight      = 1.8
	serverWeight    = 2.4
	titleWeight     = 0.7
	summaryWeight   = 2.0 // the first sentence of the description
	restWeight      = 0.7
	parameterWeight = 0.35 // the names of parameters
	enumWeight      = 0.8
	noteWeight      = 0.55 // the descriptions of parameters

	// In a field of this many words, each counts for half.
	summaryLength   = 30.0
	restLength      = 100.0
	parameterLength = 40.0

	// saturation is BM25's k1.
	saturation = 0.9
	// rarityPadding keeps a term from seeming common among very few tools.
	rarityPadding = 10.0
)

// What a word of a query counts for, when not 1.
const (
	stopWeight   = 0.2
	commonWeight = 0.45
	verbWeight   = 0.7
	valueWeight  = 0.4
	hintWeight   = 0.7 // the kind of a value, such as "url"
	guessWeight  = 0.7 // a corrected word in a sentence, which may be a real word that no tool uses
	repeatWeight = 0.3
	// Each word counts for this much less than the one before.
	lateness = 0.015
)

// How nearly another term means what a word of a query does.
const (
	sameWeight   = 0.9
	likeWeight   = 0.65
	nearWeight   = 0.55
	prefixWeight = 0.6  // mongo for mongodb
	joinedWeight = 0.8  // "screen shot" for screenshot
	undoneWeight = 0.9  // "take back approval" for approve, where there is unapprove
	idiomWeight  = 0.45 // "log out" for log

	// reuseWeight scales a synonym that the query also holds as a word of its own.
	reuseWeight = 0.7
	// A phrase counts through each of its words, and for this much less with each word after the first.
	phraseSharing = 0.3
	// secondOption is the share that a further synonym adds to the best one.
	secondOption = 0.14
)

// How a tool's score is adjusted.
const (
	// exactScore is above any score from words.
	exactScore = 10000.0

	namedServerBoost  = 0.4
	nameCoverBoost    = 0.4
	summaryCoverBoost = 0.25
	// coverGain lets a synonym cover a word of the name fully.
	coverGain = 1.6

	quotedNameFactor = 1.5
	deprecatedFactor = 0.7
	numberMismatch   = 0.85 // get_issue for "issues", or list_issues for "issue"
	unaskedDelete    = 0.8
	unaskedWrite     = 0.9
	otherAction      = 0.92 // get for list, or create for update
	oppositeAction   = 0.8  // a read for a write, or a write for a read
)
