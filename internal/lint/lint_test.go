package lint

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestWithoutUnusedDefs(t *testing.T) {
	const same = ""
	for schema, want := range map[string]string{
		`{"items":{"$ref":"#/$defs/a"},"$defs":{"a":{"$ref" : "#/$defs/b"},"b":{},"c":{"$ref":"#/$defs/c"}}}`: `{"items":{"$ref":"#/$defs/a"},"$defs":{"a":{"$ref" : "#/$defs/b"},"b":{}}}`,
		`{"type":"object","definitions":{"a":{}}}`:                                                            `{"type":"object"}`,
		`{"$ref":"#\/$defs\/a~1b%20c\/items","$defs":{"a/b c":{}}}`:                                           same,
		`{"properties":{"definitions":{"type":"string"},"$defs":{}}}`:                                         same,
		`{"$ref":"#anchor","$defs":{"a":{"$anchor":"anchor"}}}`:                                               same,
		`{"$ref":"a.json","$defs":{"a":{"$id":"a.json"}}}`:                                                    same,
		`{"$dynamicRef":"#a","$defs":{"a":{}}}`:                                                               same,
	} {
		if want == same {
			want = schema
		}
		if got := withoutUnusedDefs(schema); got != want {
			t.Errorf("%s\n got %s\nwant %s", schema, got, want)
		}
	}
}

func TestFloatingDownload(t *testing.T) {
	for command, want := range map[string]string{
		"npx -y @acme/forge":                            "@acme/forge",
		"/usr/bin/npx --yes forge@latest --port 1":      "forge",
		"cmd /c npx.cmd -y forge@^1.2.0":                "forge",
		"npx --registry https://r.invalid -p forge@2 f": "forge",
		"pnpm dlx forge@next":                           "forge",
		"uvx --python 3.12 forge[cli]>=1.0":             "forge[cli]",
		"docker run -i --rm -e TOKEN ghcr.io/a/forge":   "ghcr.io/a/forge",
		"docker run -v a/b:/c --rm acme/forge:latest":   "acme/forge",
		"npx -y @acme/forge@1.2.3":                      "",
		"npx forge@1.0.0-beta.2":                        "",
		"npx --package=forge@1.2.3 forge":               "",
		"npx --no-install forge":                        "",
		"npx -y forge@${VERSION}":                       "",
		"npx ./local":                                   "",
		"npx github:acme/forge#abc":                     "",
		"uvx forge==1.0":                                "",
		"uvx forge@1.0":                                 "",
		"uvx --from git+https://g.invalid/f@v1 forge":   "",
		"docker run --rm acme/forge:1.2":                "",
		"docker run acme/forge@sha256:abc":              "",
		"docker run built-here":                         "",
		"node server.js":                                "",
	} {
		if got, _ := floatingDownload(strings.Fields(command)); got.name != want {
			t.Errorf("%s: got %q, want %q", command, got.name, want)
		}
	}
}

func TestEveryRuleIsListedAndDocumented(t *testing.T) {
	var listed []string
	for _, rule := range Rules() {
		listed = append(listed, rule.ID)
	}
	slices.Sort(listed)
	matches := func(pattern string, globs ...string) (found []string) {
		expression := regexp.MustCompile(pattern)
		for _, glob := range globs {
			paths, _ := filepath.Glob(glob)
			for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
				text, _ := os.ReadFile(path)
				for _, match := range expression.FindAllSubmatch(text, -1) {
					found = append(found, string(match[1]))
				}
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(found)))
	}
	if diff := cmp.Diff(listed, matches(`(?m)^### ([a-z-]+)$`, "../../docs/rules.md")); diff != "" {
		t.Errorf("docs/rules.md: %s", diff)
	}
	// Each Rule that is declared here, and each id that another package gives a Rule field, must be in the list.
	sources := []string{"../*/*.go", "../*/*/*.go"}
	emitted := slices.Concat(matches(`\bID: "([a-z-]+)"`, "*.go"), matches(`\bRule(?::|(?:, [\w.]+)* =) +"([a-z-]+)"`, sources...))
	constants := matches(`\bRule(?::|(?:, [\w.]+)* =) +(?:\w+\.)?([A-Z]\w+)`, sources...)
	emitted = append(emitted, matches(`\t(?:`+strings.Join(constants, "|")+`) += "([a-z-]+)"`, sources...)...)
	if diff := cmp.Diff(listed, slices.Compact(slices.Sorted(slices.Values(emitted)))); diff != "" {
		t.Errorf("the rules in the source: %s", diff)
	}
}
