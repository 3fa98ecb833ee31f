package wire

import (
	"math"
	"strconv"
	"strings"
)

// SameID reports whether two ids are one JSON value, however each is spelled: 3, 3.0 and 3e0 are, and 3 and "3" are not.
func SameID(a, b string) bool {
	if strings.HasPrefix(a, `"`) && strings.HasPrefix(b, `"`) {
		return Unquote(a) == Unquote(b)
	}
	return plainNumber(a) == plainNumber(b)
}

// OwnID returns an id that a peer has given back in the spelling in which we sent it. Ours are whole numbers,
// which some peers turn into floats or strings.
func OwnID(id string) string {
	if strings.HasPrefix(id, `"`) {
		id = Unquote(id)
	}
	return plainNumber(id)
}

// plainNumber writes a whole number without a fraction or an exponent, and leaves any other text as it is.
func plainNumber(text string) string {
	if !strings.ContainsAny(text, ".eE") {
		return text
	}
	const exactUpTo = 1 << 53
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || number != math.Trunc(number) || math.Abs(number) > exactUpTo {
		return text
	}
	return strconv.FormatInt(int64(number), 10)
}
