// Package results keeps a large tool result whole, gives the model a preview, and serves the parts that it asks for.
// It works on bytes: what it shows of a result is never decoded and written again.
package results

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math/big"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mcpbudget/internal/jsondoc"
)

const (
	// A store holds at most maxKept results, and maxBytes of them. Those that were read longest ago make room.
	maxKept  = 200
	maxBytes = 512 << 20
	// Bulky is the size in bytes from which the work on a result takes a noticeable time.
	Bulky = 1 << 20
	// landmarkGap is the least distance between two landmarks.
	landmarkGap = 64 << 10
)

// A Store keeps one proxy's results, each in a file that no other process can open and that ends with this one.
// Its methods may be called concurrently, and may take as long as a disk does.
type Store struct {
	dir string
	// prefix begins every id, so that an id from another proxy, or from before a restart, never finds a result here.
	prefix            string
	maxKept, maxBytes int

	// inMemory is held during the work on a bulky result, so that parallel calls do not multiply its copies.
	inMemory sync.Mutex

	mu sync.Mutex // guards the fields below
	// kept has the result that was used last at its end.
	kept   []*kept
	issued int
	closed bool
}

// NewStore returns a store whose files are in dir, which is made when the first result is kept.
func NewStore(dir string) *Store {
	number, _ := rand.Int(rand.Reader, big.NewInt(1e8)) // The system's source of randomness does not fail.
	return &Store{dir: dir, prefix: fmt.Sprintf("r%08d", number), maxKept: maxKept, maxBytes: maxBytes}
}

// A kept result never changes. Its file is closed when it expires, and reading it then fails.
type kept struct {
	id   string
	file *os.File
	size int
	layout
	// limit is that of the tool that gave it.
	limit int
	// landmarks are boundaries from which a page can be cut without reading all that comes before it.
	landmarks []int
}

func (s *Store) keep(d document, limit int) (id string, err error) {
	if len(d.text) > s.maxBytes {
		return "", errors.New("it is larger than the store")
	}
	k := &kept{size: len(d.text), layout: d.layout, limit: limit, landmarks: []int{0}}
	for b := range d.boundaries(d.text) {
		if b.at-k.landmarks[len(k.landmarks)-1] >= landmarkGap {
			k.landmarks = append(k.landmarks, b.at)
		}
	}
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return "", err
	}
	k.file, err = createPrivate(s.dir)
	if err != nil {
		return "", err
	}
	if _, err := io.WriteString(k.file, d.text); err != nil {
		return "", errors.Join(err, k.file.Close())
	}
	expired, err := s.add(k)
	discard(expired)
	return k.id, err
}

func (s *Store) add(k *kept) (expired []*kept, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return []*kept{k}, os.ErrClosed
	}
	s.issued++
	k.id = s.prefix + strconv.Itoa(s.issued)
	s.kept = append(s.kept, k)
	size := 0
	for _, other := range s.kept {
		size += other.size
	}
	for len(s.kept) > s.maxKept || size > s.maxBytes {
		size -= s.kept[0].size
		expired, s.kept = append(expired, s.kept[0]), s.kept[1:]
	}
	return expired, nil
}

// Close removes every result.
func (s *Store) Close() {
	s.mu.Lock()
	all := s.kept
	s.kept, s.closed = nil, true
	s.mu.Unlock()
	discard(all)
}

func discard(results []*kept) {
	for _, k := range results {
		_ = k.file.Close() // Nothing more will be read from it.
	}
}

var errExpired = errors.New("this result has expired to make room for newer ones: call its tool again")

func (s *Store) lookUp(id string) (*kept, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if at := slices.IndexFunc(s.kept, func(k *kept) bool { return k.id == id }); at >= 0 {
		k := s.kept[at]
		s.kept = append(slices.Delete(s.kept, at, at+1), k)
		return k, nil
	}
	digits, ours := strings.CutPrefix(id, s.prefix)
	if number, _ := strconv.Atoi(digits); ours && number >= 1 && number <= s.issued {
		return nil, errExpired
	}
	latest := ""
	if len(s.kept) > 0 {
		latest = " The id used last here is " + s.kept[len(s.kept)-1].id + "."
	}
	return nil, fmt.Errorf("no result has the id %s: it is mistyped, is another server's, or expired with an earlier session. "+
		"Take the id from a preview's first line, or call the tool again.%s", quote(id), latest)
}

// read returns the bytes from start up to end, or up to the result's end.
func (k *kept) read(start, end int) (string, error) {
	data := make([]byte, min(end, k.size)-start)
	_, err := k.file.ReadAt(data, int64(start))
	if errors.Is(err, os.ErrClosed) {
		return "", errExpired
	} else if err != nil {
		return "", fmt.Errorf("the result cannot be read, so call its tool again: %w", err)
	}
	return jsondoc.Shared(data), nil
}
