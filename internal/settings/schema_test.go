package settings

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/jsonschema-go/jsonschema"
)

// TestSchemaAgreesWithTheReader holds the published schema to the reader's keys, values and defaults.
func TestSchemaAgreesWithTheReader(t *testing.T) {
	source, err := os.ReadFile("../../docs/mcpbudget.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	var schema jsonschema.Schema
	if err := json.Unmarshal(source, &schema); err != nil {
		t.Fatal(err)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	values := []string{
		"null", "true", "false", "-1", "0", "1", "1.5", "20000", "1e9", "1e12", `""`, `"x"`, `"20000"`, `"10%"`, `"0.5%"`, `"101%"`,
		`"90s"`, `"1h30m"`, `"-1s"`, "[]", `["a"]`, `[""]`, "[1]", "{}", `{"a": "off"}`, `{"a": false}`, `{"a": 1}`, `{"a": {}}`,
		`"tool-search"`, `"passthrough"`, `"hub"`, `"o200k_base"`, `"cl100k_base"`, `"debug"`, `"info"`, `"warn"`, `"error"`,
	}
	for _, level := range []struct {
		form   string
		keys   []key
		schema *jsonschema.Schema
	}{
		{`{%q: %s}`, new(Settings).fileKeys(), &schema},
		{`{"settings": {%q: %s}}`, new(Settings).proxyKeys(), schema.Properties["settings"]},
		{`{"servers": {"s": {%q: %s}}}`, new(Server).serverKeys(), schema.Properties["servers"].AdditionalProperties},
	} {
		keys := slices.Sorted(slices.Values(names(level.keys)))
		if diff := cmp.Diff(keys, slices.Sorted(maps.Keys(level.schema.Properties))); diff != "" {
			t.Fatalf("keys of %s (-reader +schema):\n%s", level.form, diff)
		}
		for _, name := range append(keys, "unknown") {
			for _, value := range values {
				text := fmt.Sprintf(level.form, name, value)
				var instance map[string]any
				if err := json.Unmarshal([]byte(text), &instance); err != nil {
					t.Fatal(err)
				}
				_, readErr := parse(text)
				if schemaErr := resolved.Validate(instance); (readErr == nil) != (schemaErr == nil) {
					t.Errorf("%s: the reader says %v, the schema %v", text, readErr, schemaErr)
				}
			}
			if property := level.schema.Properties[name]; property != nil && property.Default != nil {
				got, _ := parse(fmt.Sprintf(level.form, name, property.Default))
				if diff := cmp.Diff(defaults(), got); diff != "" {
					t.Errorf("default of %s:\n%s", name, diff)
				}
			}
		}
	}
}
