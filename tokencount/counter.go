// Package tokencount counts tokens with tiktoken's vocabularies, which are part of the binary.
package tokencount

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/pkoukk/tiktoken-go"
)

// The encodings.
const (
	O200k  = "o200k_base"
	Cl100k = "cl100k_base"
)

// Encodings lists the encodings that New takes.
func Encodings() []string { return []string{O200k, Cl100k} }

// A Counter counts in one encoding, and may be used concurrently. It loads the vocabulary
// only when it meets a text that it has no count for.
type Counter struct {
	encoder func() *tiktoken.Tiktoken

	mu     sync.Mutex
	texts  memo
	pieces map[string]int
}

// New returns a Counter for one of Encodings.
func New(encoding string) (*Counter, error) {
	if !slices.Contains(Encodings(), encoding) {
		return nil, fmt.Errorf("unknown encoding %q: use %s", encoding, strings.Join(Encodings(), " or "))
	}
	return &Counter{encoder: encoders[encoding], pieces: map[string]int{}}, nil
}

// Preload loads the vocabulary now, so that a caller can do it while it waits for something else.
func (c *Counter) Preload() { c.encoder() }

// Count returns the number of tokens in text. Special tokens such as <|endoftext|> are ordinary text.
// It is exact, but for a run of over 2,048 bytes in which no word or number ends: each cut there may add a token.
func (c *Counter) Count(text string) int {
	if text == "" {
		return 0
	}
	key := digestOf(text)
	c.mu.Lock()
	defer c.mu.Unlock()
	total, known := c.texts.get(key)
	if known {
		return total
	}
	for piece := range pieces(text) {
		count, known := c.pieces[piece]
		if !known {
			count = len(c.encoder().EncodeOrdinary(piece))
			c.pieces[strings.Clone(piece)] = count
		}
		total += count
	}
	c.texts.put(key, total)
	return total
}

// Tool returns the number of tokens in a tool's Form.
func (c *Counter) Tool(name, description, schema string) int {
	return c.Count(Form(name, description, schema))
}
