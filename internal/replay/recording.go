// Package replay is the fast start of a wrapped server. It repeats the answers that the proxy gave to the same launch
// before, while the rest of the program has yet to be initialised, and hands over at the first line that it does not know.
//
// It knows no protocol: lines are matched as bytes, and package proxy decides what is recorded and what that depends on.
//
// Go initialises the packages whose imports are done in the order of their paths. This one sorts before unicode, which
// nearly every other needs. So it must not import unicode, even indirectly, which rules out strings, bytes, fmt and crypto.
package replay

import (
	"strconv"
	"time"
)

// A Recording holds a proxy's answers to the opening of a session, and the conditions under which they are right.
type Recording struct {
	// It holds between these times, in Unix nanoseconds.
	From, Until int64
	// StateDir, Client, Server and Dir make the record by which the proxy shows in `status`.
	StateDir, Client, Server, Dir string
	Files                         Files
	// Exchanges begins with the one that opens a session. The answers to the others do not depend on their order.
	Exchanges []Exchange
}

// Files lists the paths that the answers depend on, whether or not anything is there, each with its check and its stamp.
// It stays in its stored form, since every page that a start touches adds to the memory of each proxy.
type Files string

// Add stamps a file as it is now. It also returns the time of its last change.
func (f *Files) Add(path string, check Check) (changed time.Time) {
	stamp, changed := appendStamp(nil, path, check)
	*f += Files(path + "\x00" + string(check) + "\x00" + string(stamp) + "\x00")
	return changed
}

func (f Files) unchanged(check Check) bool {
	var buffer [64]byte
	for rest := string(f); rest != ""; {
		if path, its, stamp := next(&rest), next(&rest), next(&rest); Check(its) == check {
			if now, _ := appendStamp(buffer[:0], path, check); string(now) != stamp {
				return false
			}
		}
	}
	return true
}

// A Check says what about a file matters, and when.
type Check string

// Content is looked at once, and Watched before every answer too. Of Presence it matters only whether it exists.
const (
	Content  Check = "c"
	Watched  Check = "w"
	Presence Check = "p"
)

// An Exchange is a line of the client's, without its newline, and the proxy's output for it, which may be empty.
type Exchange struct{ Request, Answer Template }

// A Template is text around a request's id. One with no After has no place for an id.
type Template struct{ Before, After string }

// Fill returns the text with an id in its place.
func (t Template) Fill(id string) string {
	if t.After == "" {
		return t.Before
	}
	return t.Before + id + t.After
}

// match returns the id with which Fill gives line.
func (t Template) match(line string) (id string, ok bool) {
	if t.After == "" {
		return "", line == t.Before
	}
	start, end := len(t.Before), len(line)-len(t.After)
	if start >= end || line[:start] != t.Before || line[end:] != t.After {
		return "", false
	}
	return line[start:end], isPlainID(line[start:end])
}

// isPlainID accepts a whole number, or a string of ASCII that needs no escape. Neither can change what the rest of a line means.
func isPlainID(id string) bool {
	quoted := len(id) > 1 && id[0] == '"' && id[len(id)-1] == '"'
	if quoted {
		id = id[1 : len(id)-1]
	}
	for _, char := range []byte(id) {
		digit, plain := '0' <= char && char <= '9', ' ' <= char && char <= '~' && char != '"' && char != '\\'
		if !digit && (!quoted || !plain) {
			return false
		}
	}
	return quoted || id == "0" || id[0] != '0'
}

// Find returns the exchange for a line and the line's id, or nil. first is true for the line that opens a session.
func (r *Recording) Find(line string, first bool) (found *Exchange, id string) {
	for at := range r.Exchanges {
		if id, ok := r.Exchanges[at].Request.match(line); ok && first == (at == 0) {
			return &r.Exchanges[at], id
		}
	}
	return nil, ""
}

// holds reports whether a launch at this moment may be answered from the recording.
func (r *Recording) holds() bool {
	now := time.Now().UnixNano()
	return r.From <= now && now <= r.Until && r.Files.unchanged(Content) && r.Files.unchanged(Watched) && r.Files.unchanged(Presence)
}

// encode ends each field with a NUL, which neither a path nor JSON can hold. It returns nil if another field has one.
func (r *Recording) encode() []byte {
	fields := []string{
		strconv.FormatInt(r.From, 10), strconv.FormatInt(r.Until, 10), r.StateDir, r.Client, r.Server, r.Dir, strconv.Itoa(len(r.Exchanges)),
	}
	for _, x := range r.Exchanges {
		fields = append(fields, x.Request.Before, x.Request.After, x.Answer.Before, x.Answer.After)
	}
	var data []byte
	for _, field := range fields {
		if _, _, hasNUL := cut(field, 0); hasNUL {
			return nil
		}
		data = append(append(data, field...), 0)
	}
	return append(data, r.Files...)
}

// decode reads what encode wrote.
func decode(data string) *Recording {
	text := func() string { return next(&data) }
	number := func() int64 {
		n, _ := strconv.ParseInt(text(), 10, 64)
		return n
	}
	r := &Recording{From: number(), Until: number(), StateDir: text(), Client: text(), Server: text(), Dir: text()}
	r.Exchanges = make([]Exchange, number())
	for at := range r.Exchanges {
		r.Exchanges[at] = Exchange{Template{text(), text()}, Template{text(), text()}}
	}
	r.Files = Files(data)
	return r
}

// next takes the first field off data.
func next(data *string) (field string) {
	field, *data, _ = cut(*data, 0)
	return field
}

// cut is strings.Cut for one byte.
func cut(text string, separator byte) (before, after string, found bool) {
	for at := range len(text) {
		if text[at] == separator {
			return text[:at], text[at+1:], true
		}
	}
	return text, "", false
}
