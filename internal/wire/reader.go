package wire

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
)

// A Reader reads one message from each line. The messages of a batch come one by one.
type Reader struct {
	in    *bufio.Reader
	limit int
	batch []string
	last  string
}

// NewReader returns a Reader whose limit is MaxBytes.
func NewReader(in io.Reader) *Reader {
	return &Reader{in: bufio.NewReaderSize(in, 64<<10), limit: MaxBytes}
}

// Read returns the next message. After a *BadMessage it may be called again; any other error is the input's.
func (r *Reader) Read() (Message, error) {
	for len(r.batch) == 0 {
		line, err := r.line()
		if err != nil {
			return Message{}, err
		}
		r.last = ""
		if len(line) <= shortLine {
			r.last = strings.TrimSuffix(line, "\n")
		}
		line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF"))
		if line == "" {
			continue
		}
		if line[0] == '[' && Check(line) == nil {
			r.batch = slices.Collect(Items(line))
		}
		if len(r.batch) == 0 {
			return Parse(line)
		}
	}
	next := r.batch[0]
	r.batch = r.batch[1:]
	if len(r.batch) == 0 {
		r.batch = nil
	}
	return Parse(next)
}

// shortLine is the size up to which a Reader keeps its last line.
const shortLine = 8 << 10

// Line returns the line that the last message came in, without its newline, or "" if that was long.
func (r *Reader) Line() string { return r.last }

// line gathers a long line in pieces and joins them once, which copies less than a growing buffer.
func (r *Reader) line() (string, error) {
	var pieces []string
	for size := 0; ; {
		piece, err := r.in.ReadSlice('\n')
		size += len(piece)
		more := errors.Is(err, bufio.ErrBufferFull)
		switch {
		case size == 0:
			return "", err
		case !more && pieces == nil:
			return string(piece), nil
		case size > r.limit+len("\n") && len(pieces) > 0:
			pieces = []string{pieces[0], pieces[len(pieces)-1], string(piece)}
			if !more {
				return "", tooLarge(r.limit, pieces[0], pieces[1]+pieces[2])
			}
		case more:
			pieces = append(pieces, string(piece))
		default:
			return strings.Join(append(pieces, string(piece)), ""), nil
		}
	}
}
