package surface

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/workspace"
)

// PinnedByGlob is the Why of a tool that only Server.Pin names.
const PinnedByGlob = "--pin or the settings"

// judge says whether a tool has to keep its own name or, in a hub, cannot be served at all.
func judge(c *candidate, server *Server, options Options) {
	rules := server.Rules
	if options.Hub {
		rules = options.HubRules
		c.refused = refusal(c, server.Rules, rules)
	}
	for _, rule := range rules {
		if denies := rule.Effect == workspace.Deny; (c.pinned == "" || denies && !c.denied) && !rule.Whole && rule.Matches(c.listedName) {
			c.pinned, c.denied = describe(rule), denies
		}
	}
	if c.pinned != "" {
		return
	}
	if server.matches(server.Pin, c.tool, options.Hub) {
		c.pinned = PinnedByGlob
	} else if c.tool.Meta != "" {
		c.pinned = needsClient(gjson.Parse(c.tool.Meta))
	}
}

// refusal finds a restriction that the client can no longer enforce, because the hub has changed the server's name.
func refusal(c *candidate, rules, hubRules []workspace.Rule) string {
	for _, rule := range rules {
		if rule.Effect == workspace.Allow || rule.Effect == workspace.Grant || !rule.Whole && !rule.Matches(c.tool.Name) {
			continue
		}
		stillHolds := slices.ContainsFunc(hubRules, func(own workspace.Rule) bool {
			same := own.Effect == rule.Effect && own.Text == rule.Text && own.File == rule.File
			return same && (own.Whole || own.Matches(c.listedName))
		})
		if !stillHolds {
			return describe(rule)
		}
	}
	return ""
}

// needsClient says what in a tool's _meta the client acts on only when it lists the tool.
func needsClient(meta gjson.Result) string {
	if jsondoc.Get(meta, "anthropic/requiresUserInteraction").Bool() {
		return "it needs the user's approval each time"
	}
	for _, key := range []string{"ui", "ui/resourceUri", "openai/outputTemplate"} {
		if jsondoc.Get(meta, key).Exists() {
			return "it has a user interface"
		}
	}
	return ""
}

// pinsEverything says why there can be no meta-tools: a rule meant for the server's tools would catch them too.
// A rule that names a meta-tool exactly is meant for it; a client writes one when the user answers "always allow".
func pinsEverything(candidates []candidate, servers []Server, options Options) string {
	for _, rule := range ownRules(servers, options) {
		if rule.Effect == workspace.Unknown {
			return describe(rule)
		}
		if !rule.Whole && !namesMeta(rule) && slices.ContainsFunc(launch.MetaTools(), rule.Matches) {
			return describe(rule) + ", which would also match a meta-tool"
		}
	}
	for _, c := range candidates {
		if c.pinned != "" && launch.IsMetaTool(c.listedName) {
			return "the server's own " + c.listedName + " is pinned"
		}
	}
	return ""
}

// guardsUseTool reports whether a rule holds back use_tool by its arguments, so that read_tool would get round it.
func guardsUseTool(servers []Server, options Options) bool {
	return slices.ContainsFunc(ownRules(servers, options), func(rule workspace.Rule) bool {
		return (rule.Effect == workspace.Deny || rule.Effect == workspace.Ask) && strings.Contains(rule.Text, launch.UseTool+"(")
	})
}

func namesMeta(rule workspace.Rule) bool { return launch.IsMetaTool(strings.ToLower(rule.Exact)) }

// ownRules returns the rules under the name of the proxy's entry.
func ownRules(servers []Server, options Options) []workspace.Rule {
	if options.Hub || len(servers) == 0 {
		return options.HubRules
	}
	return servers[0].Rules
}

// describe names the file without its folder, so that the text is the same on every machine.
func describe(rule workspace.Rule) string {
	text := strings.TrimSpace(string(rule.Effect) + " " + plain.ShortLine(rule.Text, 80))
	if rule.File == "" {
		return text + " on the client's command line"
	}
	if rule.Line == 0 {
		return fmt.Sprintf("%s (%s)", text, filepath.Base(rule.File))
	}
	return fmt.Sprintf("%s (%s:%d)", text, filepath.Base(rule.File), rule.Line)
}
