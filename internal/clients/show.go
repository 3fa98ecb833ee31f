package clients

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
)

// A Namespace is the entry under which a client shows tools.
type Namespace struct {
	// Name is the entry's RuleName, and Title what the server calls itself.
	Name, Title string
	AlwaysLoad  *bool
}

// A Tool is a definition as a server lists it. Schema and Meta are JSON, or "" when absent.
type Tool struct {
	Name, Description, Schema, Meta string
}

// A Shown is a tool after the client's prefix, caps and checks.
type Shown struct {
	Name, Description, Schema string
	// Deferred is the text that stands for the tool while it is deferred. AlwaysLoaded is true if it never is.
	Deferred     string
	AlwaysLoaded bool
	// Truncated is true when the description was cut, and Dropped says why the model never gets the tool.
	Truncated bool
	Dropped   string
}

// showAs shows a tool unchanged but for its name, which is all that stands for it while it is deferred.
func showAs(name string, tool Tool) Shown {
	return Shown{Name: name, Description: tool.Description, Schema: cmp.Or(tool.Schema, "{}"), Deferred: name + "\n"}
}

// alwaysSent is Client.Instructions for a client that passes them on as they are.
func alwaysSent(_ Namespace, instructions string) (loaded, deferred string) {
	return instructions, instructions
}

// neverSent is Client.Instructions for a client that keeps them from its model.
func neverSent(Namespace, string) (loaded, deferred string) { return "", "" }

// validOrHashed returns a name that a model's API takes as it is, and any other sanitized, cut and with a hash at its end.
// The hash stands in for the client's own, and has its length.
func validOrHashed(name string, maxLength, hashLength int) string {
	valid := Spell(name)
	if valid == name && len(name) <= maxLength {
		return name
	}
	hash := fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(name)))
	return valid[:min(len(valid), maxLength-hashLength-1)] + "_" + hash[:hashLength]
}

// withoutKeys returns a schema without these keys at its top.
func withoutKeys(schema string, keys ...string) string {
	return jsondoc.Object(slices.DeleteFunc(jsondoc.Members(gjson.Parse(schema)), func(member jsondoc.Member) bool {
		return slices.Contains(keys, member.Key.Str)
	}))
}

// hiddenFromModel gives the reason to drop a tool that is meant for its server's own user interface alone, or "".
func hiddenFromModel(tool Tool) string {
	audience := jsondoc.Strings(jsondoc.Get(gjson.Parse(tool.Meta), "ui", "visibility"))
	if audience == nil || slices.Contains(audience, "model") {
		return ""
	}
	return "its _meta.ui.visibility leaves out the model"
}
