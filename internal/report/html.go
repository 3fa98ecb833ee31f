package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"html"
	"io"
	"strings"

	"mcpbudget/analyze"
)

// The page is drawn by its script from JSON, and not by html/template: a program that can call methods by name
// keeps every method at link time, and each wrapped server runs this binary.
var (
	//go:embed html/page.html
	pageMarkup string
	//go:embed html/page.css
	pageStyle string
	//go:embed html/treemap.js
	treemapScript string
	//go:embed html/page.js
	pageScript string
)

// writeHTML writes the report as one page. Its content security policy lets it load nothing and run only its own script.
func writeHTML(w io.Writer, r *analyze.Report, options AuditOptions) error {
	// Marshal escapes <, > and &, so no name can end the element that holds the data.
	data, err := json.Marshal(newPage(r))
	if err != nil {
		return err
	}
	var table strings.Builder
	if err := auditTable(Screen{Writer: &table, Width: 100}, r, options); err != nil {
		return err
	}
	script := treemapScript + pageScript
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; " +
		"style-src " + hashSource(pageStyle) + "; script-src " + hashSource(script)
	_, err = strings.NewReplacer(
		"{{policy}}", policy,
		"{{style}}", pageStyle,
		"{{table}}", html.EscapeString(table.String()),
		"{{data}}", string(data),
		"{{script}}", script,
	).WriteString(w, pageMarkup)
	return err
}

// hashSource returns the policy's name for the inline element that holds text.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
