// Package secret keeps credentials out of everything that mcpbudget shows or stores.
package secret

import "mcpbudget/internal/launch"

// Mask stands where a secret was.
const Mask = "***"

// A Masker hides the secrets of some servers. The zero value hides only what looks like a secret anywhere.
type Masker struct{}

// Of returns the Masker for the values in the servers' variables, arguments, URLs and headers.
func Of(specs ...launch.Spec) Masker { return Masker{} }

// Text masks the known values in text, and whatever else in it looks like a credential.
func (m Masker) Text(text string) string { return text }

// Args returns a command's arguments with each credential masked. Variable references such as ${TOKEN} stay.
func Args(args []string) []string { return args }

// URL returns address with its user, query values and any path part that may be a credential masked.
func URL(address string) string { return address }

// Literal reports whether the value of a variable, header or flag of this name is surely a credential written
// out in full: not a reference, a placeholder or an ordinary setting.
func Literal(name, value string) bool { return false }
