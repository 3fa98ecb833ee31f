package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// spellings returns the forms in which a server is likely to echo value.
func spellings(value string) []string {
	forms := []string{value}
	if strings.ContainsFunc(value, func(r rune) bool { return !isAlphanumeric(r) && r != '-' && r != '_' }) {
		forms = slices.Concat(forms, quotedForms(value), urlForms(value))
	}
	if isDistinct(value) {
		forms = append(forms, base64Forms(value)...)
	}
	return forms
}

// quotedForms are the insides of a JSON string as Go, JavaScript and Python write it.
func quotedForms(value string) []string {
	inGo, _ := json.Marshal(value)
	forms := []string{string(inGo), strconv.Quote(value), strconv.QuoteToASCII(value)}
	for at, form := range forms {
		forms[at] = form[1 : len(form)-1]
	}
	return forms
}

// urlForms has value as a form field, a URL's part, a Python path and a JavaScript component, and decoded.
func urlForms(value string) []string {
	field := url.QueryEscape(value)
	part := strings.ReplaceAll(field, "+", "%20")
	component := strings.NewReplacer("%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(part)
	forms := []string{field, part, strings.ReplaceAll(part, "%2F", "/"), component}
	if decoded, err := url.PathUnescape(value); err == nil && len(decoded) >= shortestSecret {
		forms = append(forms, decoded)
	}
	return forms
}

// base64Forms has the characters that value alone decides, at each of the three offsets that it can have
// in a longer text, such as the user:password of a Basic header.
func base64Forms(value string) []string {
	forms := []string{base64.StdEncoding.EncodeToString([]byte(value))}
	for offset := range 3 {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, offset), value...))
		forms = append(forms, encoded[(offset*8+5)/6:(offset+len(value))*8/6])
	}
	return forms
}
