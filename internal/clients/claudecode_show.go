package clients

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"mcpbudget/internal/host"
	"mcpbudget/internal/jsondoc"
)

// Claude Code's caps, in UTF-16 units.
const (
	claudeMaxText     = 4096
	claudeMaxName     = 128
	claudeMaxProperty = 64
)

func claudeShow(server Namespace, tool Tool) Shown {
	shown := showAs(QualifiedPrefix(server.Name)+Spell(tool.Name), tool)
	shown.AlwaysLoaded = jsondoc.Get(gjson.Parse(tool.Meta), "anthropic/alwaysLoad").Type == gjson.True
	if server.AlwaysLoad != nil {
		shown.AlwaysLoaded = *server.AlwaysLoad
	}
	schema := gjson.Parse(tool.Schema)
	if flat, constraint := flattenSchema(schema); flat != "" {
		shown.Schema, shown.Description = flat, "Input constraint: "+constraint+".\n\n"+tool.Description
		schema = gjson.Parse(flat)
	}
	shown.Description, shown.Truncated = claudeCut(shown.Description)
	shown.Dropped = hiddenFromModel(tool)
	if len(shown.Name) > claudeMaxName {
		keepFirst(&shown.Dropped, fmt.Sprintf("its full name is longer than %d characters", claudeMaxName))
	}
	if !schema.IsObject() {
		keepFirst(&shown.Dropped, "it has no input schema")
	}
	for _, property := range jsondoc.Members(jsondoc.Get(schema, "properties")) {
		if name := property.Key.Str; !onlyOf(name, "_.-") || len(name) > claudeMaxProperty {
			keepFirst(&shown.Dropped, fmt.Sprintf("the API does not take the parameter name %.70q", name))
		}
	}
	return shown
}

func claudeInstructions(server Namespace, instructions string) (loaded, deferred string) {
	if instructions == "" {
		return "", ""
	}
	instructions, _ = claudeCut(instructions)
	text := "## " + server.Name + "\n" + instructions + "\n\n"
	return text, text
}

func claudeCut(text string) (cut string, wasCut bool) {
	units := 0
	for at, r := range text {
		units += utf16.RuneLen(r)
		if units > claudeMaxText {
			return text[:at] + "… [truncated]", true
		}
	}
	return text, false
}

// flattenSchema merges the branches of an allOf, anyOf or oneOf at the root of a schema, which the API would reject,
// and words the constraint that is lost. It returns "" for any other schema.
func flattenSchema(schema gjson.Result) (flat, constraint string) {
	wordings := map[string]string{
		"allOf": "all listed parameters apply together (flattened from a JSON Schema allOf)",
		"anyOf": "Provide parameters for at least one of: ",
		"oneOf": "Provide parameters for exactly one of: ",
	}
	members := jsondoc.Members(schema)
	at := slices.IndexFunc(members, func(member jsondoc.Member) bool { return wordings[member.Key.Str] != "" })
	if at < 0 {
		return "", ""
	}
	combinator := members[at].Key.Str
	properties := jsondoc.Members(jsondoc.Get(schema, "properties"))
	required := append([]string{}, jsondoc.Strings(jsondoc.Get(schema, "required"))...)
	var groups []string
	for _, branch := range jsondoc.Items(members[at].Value) {
		if target, local := strings.CutPrefix(jsondoc.Get(branch, "$ref").Str, "#/"); local {
			branch = jsondoc.Get(schema, strings.Split(target, "/")...)
		}
		own := jsondoc.Members(jsondoc.Get(branch, "properties"))
		properties = append(properties, own...)
		names := jsondoc.Strings(jsondoc.Get(branch, "required"))
		if combinator == "allOf" {
			required = append(required, names...)
			continue
		}
		if len(names) == 0 {
			for _, property := range own {
				names = append(names, property.Key.Str)
			}
		}
		groups = append(groups, "("+strings.Join(names, ", ")+")")
	}
	// The keys are fixed and the values valid, so that setting them cannot fail.
	flat, _ = sjson.SetRaw(`{"type":"object"}`, "properties", jsondoc.Object(properties))
	flat, _ = sjson.Set(flat, "required", required)
	for _, key := range []string{"$defs", "definitions", "$schema", "description", "title"} {
		if value := jsondoc.Get(schema, key); value.Exists() {
			flat, _ = sjson.SetRaw(flat, key, value.Raw)
		}
	}
	flat, _ = sjson.Set(flat, "additionalProperties", true)
	return flat, wordings[combinator] + strings.Join(groups, " or ")
}

// claudeIsDeferring reports whether Claude Code runs with its tool search on, as it does by default.
// Under "auto" that depends on all its servers together, so it counts as off.
func claudeIsDeferring(name string, machine host.Machine) bool {
	isOn := func(variable string) bool {
		return slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(strings.TrimSpace(machine.Getenv(variable))))
	}
	const toolSearch = "ENABLE_TOOL_SEARCH"
	return name == "claude-code" && !isOn("CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS") && (machine.Getenv(toolSearch) == "" || isOn(toolSearch))
}
