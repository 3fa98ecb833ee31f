package settings

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// maxTokens is the largest budget, window, threshold or estimate.
const maxTokens = 1_000_000_000

const wantBudget = "a number of tokens such as 20000, or a share of the window from 0% to 100%"

// A Budget is a number of tokens or a percentage of the window. A *Budget is a pflag.Value.
type Budget struct {
	Tokens  int
	Percent float64
	// Given tells a budget of nothing from no budget.
	Given bool
}

// In returns the budget in tokens, rounded down.
func (b Budget) In(window int) int {
	// The nudge keeps a product such as 0.57% of 200,000 from falling just short of its whole number.
	return b.Tokens + int(math.Floor(b.Percent*float64(window)/100+1e-6))
}

// Set reads "20000" or "10%".
func (b *Budget) Set(text string) error {
	if number, isShare := strings.CutSuffix(text, "%"); isShare {
		if percent, err := strconv.ParseFloat(number, 64); err == nil && percent >= 0 && percent <= 100 {
			*b = Budget{Percent: percent, Given: true}
			return nil
		}
	} else if tokens, ok := wholeNumber(text, 0); ok {
		*b = Budget{Tokens: tokens, Given: true}
		return nil
	}
	return errors.New("want " + wantBudget)
}

// String returns the text that Set reads, or "" for no budget.
func (b *Budget) String() string {
	switch {
	case !b.Given:
		return ""
	case b.Percent > 0:
		return strconv.FormatFloat(b.Percent, 'f', -1, 64) + "%"
	}
	return strconv.Itoa(b.Tokens)
}

// Type names the flag's value in help.
func (*Budget) Type() string { return "tokens" }

// wholeNumber takes 2e4 and 20000.0 too, as JSON does.
func wholeNumber(text string, least int) (int, bool) {
	number, err := strconv.ParseFloat(text, 64)
	return int(number), err == nil && number == math.Trunc(number) && number >= float64(least) && number <= maxTokens
}
