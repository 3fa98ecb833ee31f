package usage

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// A line that does not fit the buffer is abridged as it streams by, so that memory does not depend on its length.
const (
	bufferSize = 256 << 10
	// maxString is the longest string that an abridged line keeps, other than a notice. A longer one becomes a number: its size.
	maxString = 1 << 10
	// maxAbridged is where an abridged line is cut off, and so skipped.
	maxAbridged = 4 << 20
)

// textSize returns the size of a string as it is written in the transcript, whether or not it was abridged.
func textSize(text gjson.Result) int64 {
	if text.Type == gjson.String {
		return int64(len(text.Raw) - len(`""`))
	}
	return int64(text.Num)
}

type lineReader struct {
	input    *bufio.Reader
	abridged []byte
}

func newLineReader() *lineReader { return &lineReader{input: bufio.NewReaderSize(nil, bufferSize)} }

func (r *lineReader) reset(file io.Reader) { r.input.Reset(file) }

// next returns a line without the space around it, valid until the next call. The last line comes with io.EOF.
func (r *lineReader) next() ([]byte, error) {
	line, err := r.input.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		a := abridger{line: r.abridged[:0]}
		for a.write(line); errors.Is(err, bufio.ErrBufferFull); a.write(line) {
			line, err = r.input.ReadSlice('\n')
		}
		r.abridged, line = a.line, a.line
	}
	return bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))), err
}

// An abridger copies JSON, putting each long string's size in its place.
type abridger struct {
	line              []byte
	inString, escaped bool
	// start is where the open string begins in line, and size is how much of it has gone by.
	start, size int
}

func (a *abridger) write(piece []byte) {
	for len(piece) > 0 && len(a.line) < maxAbridged {
		if a.inString {
			piece = a.writeString(piece)
			continue
		}
		var between []byte
		between, piece, a.inString = bytes.Cut(piece, []byte(`"`))
		a.line = append(a.line, between...)
		if a.inString {
			a.start, a.size = len(a.line), 0
			a.line = append(a.line, '"')
		}
	}
}

// writeString takes the open string's part of piece, and returns the rest.
func (a *abridger) writeString(piece []byte) []byte {
	end := 0
	if a.escaped {
		end++
	}
	for ; end < len(piece) && piece[end] != '"'; end++ {
		if piece[end] == '\\' {
			end++
		}
	}
	a.escaped = end > len(piece)
	end = min(end, len(piece))
	a.size += end
	if a.size <= maxNotice {
		a.line = append(a.line, piece[:end]...)
	}
	if end == len(piece) {
		return nil
	}
	a.inString = false
	text := jsondoc.Shared(a.line[a.start+len(`"`):])
	if a.size <= maxString || (a.size <= maxNotice && isNotice(text)) {
		a.line = append(a.line, '"')
	} else {
		a.line = strconv.AppendInt(a.line[:a.start], int64(a.size), 10)
	}
	return piece[end+1:]
}
