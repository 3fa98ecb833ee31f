package api

import "mcpbudget/internal/settings"

// A Budget is a number of tokens or a percentage of the window. A *Budget is a flag.Value.
type Budget struct {
	Tokens  int
	Percent float64
	// Given tells a budget of nothing from no budget.
	Given bool
}

// Set reads "20000" or "10%".
func (b *Budget) Set(text string) error { return (*settings.Budget)(b).Set(text) }

// String returns the text that Set reads, or "" for no budget.
func (b *Budget) String() string { return (*settings.Budget)(b).String() }

// Type names the flag's value in help.
func (b *Budget) Type() string { return (*settings.Budget)(b).Type() }
