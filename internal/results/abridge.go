package results

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/pretty"

	"mcpbudget/internal/plain"
)

// A child is a member of an object or an item of an array, as written.
type child struct {
	// key has its quotes, and is "" for an item.
	key, value string
	// start is the offset of the key or the item in its parent, and valueAt that of the value.
	start, valueAt int
}

func (c child) end() int { return c.valueAt + len(c.value) }

func children(raw string) iter.Seq2[int, child] {
	return func(yield func(int, child) bool) {
		index := -1
		gjson.Result{Type: gjson.JSON, Raw: raw}.ForEach(func(key, value gjson.Result) bool {
			c := child{value: value.Raw, start: value.Index, valueAt: value.Index}
			if isObject(raw) {
				c.key, c.start = key.Raw, key.Index
			}
			index++
			return yield(index, c)
		})
	}
}

func countChildren(raw string) (count int) {
	for range children(raw) {
		count++
	}
	return count
}

// compact returns a value without the space between its parts, if it then fits.
func compact(raw string, tokens int) (string, bool) {
	if len(raw) > max(tokens, 0)*maxBytesPerToken {
		return "", false
	}
	if isContainer(raw) {
		raw = string(pretty.Ugly([]byte(raw)))
	}
	return raw, fits(raw, tokens)
}

// abridge returns a JSON value in about so many tokens, with an ellipsis wherever something is left out.
// Members that hold wanted, which may be nil, are the last to go. All that is shown keeps its spelling.
func abridge(raw string, tokens int, wanted *needle) string {
	if whole, ok := compact(raw, tokens); ok {
		return whole
	}
	const least = 20
	switch {
	case tokens < least:
		return stub(raw)
	case isObject(raw):
		return abridgeObject(raw, tokens, wanted)
	case isArray(raw):
		return abridgeArray(raw, tokens, wanted)
	}
	shown := clip(raw, tokens-least/2)
	if at := wanted.in(raw); at >= 0 {
		shown = excerpt(raw, at, tokens-least/2)
	}
	return fmt.Sprintf("%s (%s)", shown, plain.Count(len(raw), "byte"))
}

func stub(raw string) string {
	switch {
	case len(raw) <= len("false"):
		return string(pretty.Ugly([]byte(raw)))
	case isObject(raw):
		return "{…" + plain.Count(countChildren(raw), "key") + "}"
	case isArray(raw):
		return "[…" + plain.Count(countChildren(raw), "item") + "]"
	}
	return "…"
}

// noteTokens is the room kept for saying how many there are.
const noteTokens = 8

func abridgeArray(raw string, tokens int, wanted *needle) string {
	var shown []string
	count, room := 0, tokens-noteTokens
	for _, item := range children(raw) {
		count++
		if room <= 0 {
			continue
		}
		if wanted != nil && wanted.in(item.value) < 0 {
			continue
		}
		text, whole := compact(item.value, room)
		if whole {
			shown, room = append(shown, text), room-estimate(text)-1
			continue
		}
		if shown == nil || room > tokens*2/3 {
			shown = append(shown, abridge(item.value, room, wanted))
		}
		room = 0
	}
	if count > len(shown) {
		shown = append(shown, "…"+plain.Count(count, "item")+" in all")
	}
	return "[" + strings.Join(shown, ",") + "]"
}

// A member is a child with the form in which it is shown so far.
type member struct {
	child
	shown           string
	isWanted, whole bool
}

func (m *member) tokens() int { return estimate(m.key + ":" + m.shown + ",") }

// abridgeObject first names the members. The rest of the room goes to those that are wanted, then to those that are
// most of the object, then to the short values, which say what a record is, and last to the long ones.
func abridgeObject(raw string, tokens int, wanted *needle) string {
	members, count := nameMembers(raw, tokens-noteTokens, wanted)
	room := tokens - noteTokens
	for _, m := range members {
		room -= m.tokens()
	}
	grow := func(m *member, allowance int, wholeOnly bool) {
		before := m.tokens()
		allowance += estimate(m.shown)
		if text, ok := compact(m.value, allowance); ok {
			m.shown, m.whole = text, true
		} else if m.isWanted && !wholeOnly {
			m.shown = abridge(m.value, allowance, wanted)
		} else if !wholeOnly {
			m.shown = abridge(m.value, allowance, nil)
		}
		room -= m.tokens() - before
	}
	bySize := slices.SortedStableFunc(slices.Values(members), func(a, b *member) int { return cmp.Compare(len(a.value), len(b.value)) })
	var main []*member
	for _, m := range bySize {
		if m.isWanted {
			grow(m, room/2, false)
		} else if wanted == nil && len(m.value) > len(raw)/5 {
			main = append(main, m)
		}
	}
	reserved := 0
	if main != nil {
		reserved = room / 2
	}
	for _, m := range bySize {
		if !m.whole && !slices.Contains(main, m) {
			grow(m, room-reserved, true)
		}
	}
	for at, m := range main {
		grow(m, room/(len(main)-at), false)
	}
	var shown []string
	for _, m := range members {
		if !m.whole && !m.isWanted && !slices.Contains(main, m) {
			grow(m, room, false)
		}
		shown = append(shown, m.key+":"+m.shown)
	}
	if count > len(shown) {
		shown = append(shown, "…"+plain.Count(count, "key")+" in all")
	}
	return "{" + strings.Join(shown, ",") + "}"
}

// nameMembers returns stubs of the members, and how many there are. Where the stubs would take most of the room,
// it returns the first few, with any that is wanted or large.
func nameMembers(raw string, tokens int, wanted *needle) (members []*member, count int) {
	// named and few are the tokens of all stubs so far, and of those that would be kept.
	var first []*member
	named, few := 0, 0
	for _, c := range children(raw) {
		count++
		at := wanted.in(raw[c.start:c.end()])
		needed := (at >= 0 || len(c.value) > len(raw)/5) && few < tokens*2/3
		if named > tokens && !needed {
			continue
		}
		m := &member{child: c, shown: stub(c.value), isWanted: at >= 0}
		m.key = clip(m.key, contextTokens)
		members, named = append(members, m), named+m.tokens()
		if needed || few+m.tokens() <= tokens*2/5 {
			first, few = append(first, m), few+m.tokens()
		}
	}
	if named > tokens*3/4 {
		return first, count
	}
	return members, count
}
