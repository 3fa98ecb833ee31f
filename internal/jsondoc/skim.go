package jsondoc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/tidwall/gjson"
)

// Skim reads a JSON object from r and returns a smaller one that holds only the members at the given key paths.
// It keeps nothing else in memory, and does not check what it passes over.
func Skim(r io.Reader, paths [][]string) ([]byte, error) {
	s := skimmer{in: bufio.NewReaderSize(r, 64<<10)}
	if _, err := s.in.ReadSlice('{'); err != nil {
		return nil, errNotSkimmable
	}
	if err := s.object(paths); err != nil {
		return nil, errNotSkimmable
	}
	return s.out, nil
}

var errNotSkimmable = errors.New("the file is not a whole JSON object")

type skimmer struct {
	in  *bufio.Reader
	out []byte
}

// object copies the wanted members of an object whose opening brace has been read.
func (s *skimmer) object(paths [][]string) error {
	s.out = append(s.out, '{')
	empty := len(s.out)
	for {
		next, err := s.peek()
		if err != nil {
			return err
		}
		if next == '}' {
			s.out = append(s.out, '}')
			_, err := s.in.Discard(1)
			return err
		}
		if next != '"' {
			return errNotSkimmable
		}
		before := len(s.out)
		if before > empty {
			s.out = append(s.out, ',')
		}
		kept, err := s.member(paths)
		if err != nil {
			return err
		}
		if !kept {
			s.out = s.out[:before]
		}
	}
}

func (s *skimmer) member(paths [][]string) (kept bool, err error) {
	start := len(s.out)
	if err := s.value(true); err != nil {
		return false, err
	}
	key := gjson.ParseBytes(s.out[start:]).Str
	s.out = append(s.out, ':')
	var below [][]string
	for _, path := range paths {
		if path[0] == key {
			below = append(below, path[1:])
		}
	}
	next, err := s.peek()
	if err != nil {
		return false, err
	}
	whole := slices.ContainsFunc(below, func(path []string) bool { return len(path) == 0 })
	if len(below) > 0 && !whole && next == '{' {
		_, _ = s.in.Discard(1) // It has been peeked.
		return true, s.object(below)
	}
	return whole, s.value(whole)
}

// peek passes over white space and separators, and returns the next byte.
func (s *skimmer) peek() (byte, error) {
	for {
		c, err := s.in.ReadByte()
		if err != nil {
			return 0, err
		}
		if c > ' ' && c != ',' && c != ':' {
			return c, s.in.UnreadByte()
		}
	}
}

// value reads one value, and copies it if keep is true.
func (s *skimmer) value(keep bool) error {
	var scan valueScan
	for {
		if _, err := s.in.Peek(1); err != nil {
			return err
		}
		chunk, _ := s.in.Peek(s.in.Buffered())
		length, done := scan.advance(chunk)
		if keep {
			s.out = append(s.out, chunk[:length]...)
		}
		if _, err := s.in.Discard(length); err != nil || done {
			return err
		}
	}
}

// A valueScan finds the end of a value that arrives in chunks.
type valueScan struct {
	depth             int
	inString, escaped bool
}

// advance returns how much of chunk belongs to the value, and whether the value ends there.
func (v *valueScan) advance(chunk []byte) (length int, done bool) {
	for at := 0; at < len(chunk); at++ {
		if v.inString {
			at += v.stringEnd(chunk[at:])
			if !v.inString && v.depth == 0 {
				return at + 1, true
			}
			continue
		}
		switch chunk[at] {
		case '"':
			v.inString = true
		case '{', '[':
			v.depth++
		case '}', ']':
			v.depth--
			if v.depth <= 0 {
				return at + 1 + v.depth, true // At -1 the bracket is the parent's, after a number or a literal.
			}
		case ',':
			if v.depth == 0 {
				return at, true
			}
		}
	}
	return len(chunk), false
}

// stringEnd returns the offset of the quote that closes the current string, or the length of chunk.
func (v *valueScan) stringEnd(chunk []byte) int {
	for at := 0; at < len(chunk); at++ {
		if v.escaped {
			v.escaped = false
			continue
		}
		end := len(chunk)
		if quote := bytes.IndexByte(chunk[at:], '"'); quote >= 0 {
			end = at + quote
		}
		for before := end - 1; before >= at && chunk[before] == '\\'; before-- {
			v.escaped = !v.escaped
		}
		if end == len(chunk) {
			break
		}
		if !v.escaped {
			v.inString = false
			return end
		}
		at, v.escaped = end, false
	}
	return len(chunk)
}
