package tokencount

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"strconv"
	"sync"

	"github.com/pkoukk/tiktoken-go"
	"github.com/pkoukk/tiktoken-go-loader/assets"
)

// Each encoding's rule for splitting text before its bytes are merged. A test holds them to the library's own.
const (
	lead        = `[^\r\n\p{L}\p{N}]?`
	upper       = `[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]`
	lower       = `[\p{Ll}\p{Lm}\p{Lo}\p{M}]`
	contraction = `(?i:'s|'t|'re|'ve|'m|'ll|'d)`
	digits      = `|\p{N}{1,3}`
	symbols     = `| ?[^\s\p{L}\p{N}]+`
	spaces      = `|\s*[\r\n]+|\s+(?!\S)|\s+`

	o200kSplit = lead + upper + `*` + lower + `+` + contraction + `?|` + lead + upper + `+` + lower + `*` + contraction + `?` +
		digits + symbols + `[\r\n/]*` + spaces
	cl100kSplit = contraction + `|` + lead + `\p{L}+` + digits + symbols + `[\r\n]*` + spaces
)

var encoders = map[string]func() *tiktoken.Tiktoken{O200k: lazyEncoder(O200k, o200kSplit), Cl100k: lazyEncoder(Cl100k, cl100kSplit)}

func lazyEncoder(encoding, split string) func() *tiktoken.Tiktoken {
	return sync.OnceValue(func() *tiktoken.Tiktoken {
		encoder, err := newEncoder(encoding, split)
		if err != nil {
			panic(fmt.Errorf("embedded vocabulary %s: %w", encoding, err))
		}
		return encoder
	})
}

// newEncoder stands in for tiktoken.GetEncoding, which spends most of its time on tables for decoding.
// NewCoreBPE keeps the ranks that it is given, so they are filled in after it has built those tables from nothing.
func newEncoder(encoding, split string) (*tiktoken.Tiktoken, error) {
	file, err := assets.Assets.ReadFile(encoding + ".tiktoken")
	if err != nil {
		return nil, err
	}
	ranks := make(map[string]int, bytes.Count(file, []byte("\n")))
	core, err := tiktoken.NewCoreBPE(ranks, nil, split)
	if err != nil {
		return nil, err
	}
	var token []byte
	for line := range bytes.Lines(file) {
		encoded, rank, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" "))
		token, err = base64.StdEncoding.AppendDecode(token[:0], encoded)
		if err != nil {
			return nil, err
		}
		ranks[string(token)], err = strconv.Atoi(string(rank))
		if err != nil {
			return nil, err
		}
	}
	return tiktoken.NewTiktoken(core, nil, nil), nil
}
