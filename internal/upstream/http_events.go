package upstream

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"mcpbudget/internal/wire"
)

var errEventTooLarge = errors.New("an event is too large")

// An eventReader reads a stream of server-sent events.
type eventReader struct {
	in    *bufio.Reader
	limit int
	// lastID is the id of the last whole event that had one. retry is the pause that the server asks for before a reconnection.
	lastID string
	retry  time.Duration
}

func newEventReader(body io.Reader, limit int) *eventReader {
	return &eventReader{in: bufio.NewReader(body), limit: limit}
}

// next returns the next event that has data. Some servers leave out the blank line after their last event,
// so an event at the very end counts too, provided that its data is whole JSON.
func (r *eventReader) next() (name, data string, err error) {
	var id string
	var lines []string
	for room := r.limit; err == nil; {
		var line string
		line, err = r.line(room)
		room -= len(line)
		line = strings.TrimRight(strings.TrimPrefix(line, "\ufeff"), "\r\n")
		field, value, _ := strings.Cut(line, ":")
		value = strings.TrimPrefix(value, " ")
		switch field {
		case "event":
			name = value
		case "data":
			lines = append(lines, value)
		case "id":
			id = value
		case "retry":
			if milliseconds, err := strconv.ParseInt(value, 10, 32); err == nil {
				r.retry = time.Duration(milliseconds) * time.Millisecond
			}
		}
		if line != "" && err == nil {
			continue
		}
		data = strings.Join(lines, "\n")
		if err != nil && (!errors.Is(err, io.EOF) || (data != "" && wire.Check(data) != nil)) {
			break
		}
		if id != "" {
			r.lastID = id
		}
		if data != "" {
			return name, data, nil
		}
		name, id, lines, room = "", "", nil, r.limit
	}
	return "", "", err
}

// line returns a line with its ending, unless that takes more than room bytes.
func (r *eventReader) line(room int) (string, error) {
	var pieces []string
	for {
		piece, err := r.in.ReadSlice('\n')
		room -= len(piece)
		if room < 0 {
			return "", fmt.Errorf("%w: it exceeded %d bytes", errEventTooLarge, r.limit)
		}
		pieces = append(pieces, string(piece))
		if !errors.Is(err, bufio.ErrBufferFull) {
			return strings.Join(pieces, ""), err
		}
	}
}

// message returns the next JSON-RPC message. After a *wire.BadMessage it may be called again.
func (r *eventReader) message() (wire.Message, error) {
	for {
		name, data, err := r.next()
		if err != nil {
			return wire.Message{}, err
		}
		if name == "" || name == "message" {
			return parseMessage(data)
		}
	}
}

// parseMessage reads a message that came over HTTP, where it may take several lines. Its error is a *wire.BadMessage.
func parseMessage(text string) (wire.Message, error) {
	message, err := wire.Parse(text)
	if bad, ok := errors.AsType[*wire.BadMessage](err); ok && bad.Request && wire.Get(text, "id") == "null" {
		// Some servers give their notifications a null id.
		message, err = wire.Parse(wire.Edit(text, func(key string) bool { return key == "id" }))
	}
	message.Params, message.Result, message.Error = oneLine(message.Params), oneLine(message.Result), oneLine(message.Error)
	return message, err
}

// oneLine drops line breaks, which JSON allows only between tokens.
func oneLine(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\n", ""), "\r", "")
}
