package results

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcpbudget/internal/wire"
)

// Schema is the input schema of the tool that Read serves, and Description its description.
const (
	Description = "Read a result that came as a preview. find: the whole records or lines that hold this text. " +
		`path: GJSON, such as items.#.name or items.#(state=="open")#|#. Neither: page through it. offset: as an answer says`
	Schema = `{"type":"object","properties":{"id":{"type":"string"},"find":{"type":"string"},"path":{"type":"string"},"offset":{"type":"integer"}},"required":["id"]}`
)

const (
	// headerTokens is the room kept for the first line of an answer.
	headerTokens = 30
	maxFind      = 2000
)

type request struct {
	id, find, path string
	offset         int
}

// parseRequest takes a number for a string and the reverse, and an empty value for none, as models send them.
func parseRequest(arguments string) (r request, err error) {
	for key, value := range wire.Members(arguments) {
		text := value
		if strings.HasPrefix(value, `"`) || value == "null" {
			text = wire.Unquote(value)
		}
		switch {
		case text == "":
		case key == "id":
			r.id = strings.TrimPrefix(strings.TrimSpace(text), "id=")
		case key == "find":
			r.find = text
		case key == "path":
			r.path = strings.TrimSpace(text)
		case key == "offset":
			number, err := strconv.ParseFloat(text, 64)
			if err != nil || !(number >= 0) || number != float64(int64(number)) {
				return r, fmt.Errorf("offset must be a whole number from 0, not %s: take it from the last answer's first line", quote(text))
			}
			r.offset = int(min(number, 2*maxBytes))
		default:
			return r, fmt.Errorf("there is no argument %s: give id, and any of find, path and offset", quote(key))
		}
	}
	switch {
	case r.id == "":
		return r, errors.New("id is missing: take it from the first line of the preview")
	case len(r.find) > maxFind:
		return r, fmt.Errorf("find may have %d bytes: give a shorter part of the text", maxFind)
	}
	return r, nil
}

// Read answers a call of the reading tool, whose arguments are a JSON object. The answer keeps to the limit that the
// result was kept under. An error tells the model how to mend its call.
func (s *Store) Read(arguments string) (string, error) {
	r, err := parseRequest(arguments)
	if err != nil {
		return "", err
	}
	k, err := s.lookUp(r.id)
	if err != nil {
		return "", err
	}
	tokens := safelyUnder(k.limit) - headerTokens
	if r.find == "" && r.path == "" {
		return k.page(r.offset, tokens)
	}
	if k.size > Bulky {
		s.inMemory.Lock()
		defer s.inMemory.Unlock()
	}
	text, err := k.read(0, k.size)
	if err != nil {
		return "", err
	}
	answer, err := document{text, k.layout}.answer(r, tokens)
	if err != nil {
		return "", errors.New(clip(err.Error(), safelyUnder(k.limit)))
	}
	// The answer may be a part of the text, which would keep all of it in memory.
	return strings.Clone(answer), nil
}

// answer applies a request's path, and then its find or offset to what that selects.
func (d document) answer(r request, tokens int) (string, error) {
	if r.path != "" {
		selected, err := d.at(r.path)
		if err != nil {
			return "", err
		}
		if r.find == "" && r.offset == 0 && fits(selected, tokens) {
			return selected, nil
		}
		d = parse(selected)
	}
	if r.find != "" {
		return d.find(r.find, r.offset, tokens)
	}
	if err := checkOffset(r.offset, len(d.text)); err != nil {
		return "", err
	}
	start := runeStart(d.text, r.offset)
	return formatPage(d.text[start:d.pageEnd(d.text, start, tokens)], start, len(d.text), ""), nil
}

// page reads only the part of the file that the page is in.
func (k *kept) page(offset, tokens int) (string, error) {
	if err := checkOffset(offset, k.size); err != nil {
		return "", err
	}
	var columns string
	if k.kind == table && offset >= k.end {
		header, err := k.read(k.start, k.end)
		if err != nil {
			return "", err
		}
		columns = "Columns: " + clip(strings.TrimSpace(header), tokens/3) + " "
	}
	tokens -= estimate(columns)
	at, _ := slices.BinarySearch(k.landmarks, offset+1)
	from := k.landmarks[at-1]
	window, err := k.read(from, offset+windowSize(tokens))
	if err != nil {
		return "", err
	}
	start := runeStart(window, offset-from)
	return formatPage(window[start:k.pageEnd(window, start, tokens)], from+start, k.size, columns), nil
}

func checkOffset(offset, size int) error {
	if offset >= size {
		return fmt.Errorf("offset is past the end: there are %d bytes, so give 0 to %d", size, max(size-1, 0))
	}
	return nil
}

// formatPage puts one line of ours before a page's bytes.
func formatPage(page string, start, size int, columns string) string {
	end, next := start+len(page), "This is the end."
	if end < size {
		next = fmt.Sprintf("For more, repeat with offset=%d", end)
	}
	return fmt.Sprintf("%sBytes %d to %d of %d. %s\n%s", columns, start, end, size, next, page)
}
