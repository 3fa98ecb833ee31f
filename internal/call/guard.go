package call

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/policy"
	"mcpbudget/internal/surface"
)

// A model can run `call` through a shell, where no client applies its rules. We cannot tell whose model it is, so the
// strictest of all the clients decides, under every name that the server has.

// A guard holds what the clients say about one server.
type guard struct {
	// off says why the server must not be started, or is "".
	off     string
	rules   []namedRule
	filters []namedFilter
}

// A namedRule is a rule under the name of a server or of its hub. In a hub, a tool may be listed with prefix.
type namedRule struct {
	policy.Rule
	prefix string
}

type namedFilter struct {
	surface.Filter
	server, place string
}

// add takes what f says about server. foreign is true if server comes from a file that no client reads.
func (g *guard) add(f *files, server *clients.Server, foreign bool) {
	entries := slices.DeleteFunc(slices.Clone(f.servers), func(other *clients.Server) bool { return !isTwin(server, other, foreign) })
	for _, entry := range entries {
		// An entry that is off does not count where another of its name runs in its place.
		replaced := slices.ContainsFunc(entries, func(other *clients.Server) bool {
			return other.Client == entry.Client && other.RuleName == entry.RuleName && other.State == clients.Active && f.whyOff(other) == ""
		})
		if !replaced {
			g.off = cmp.Or(g.off, f.whyOff(entry))
		}
	}
	names := map[string]bool{}
	addRules := func(client *clients.Client, name, prefix string) {
		rules := f.book.ForCall(client, name)
		if !names[name+prefix] {
			rules = append(f.book.OfEveryClient(name), rules...)
		}
		names[name+prefix] = true
		for _, rule := range rules {
			g.rules = append(g.rules, namedRule{rule, prefix})
		}
	}
	for _, entry := range append(entries, server) {
		addRules(entry.Client, entry.RuleName, "")
		if entry.Via != nil && entry.Via.Mode == launch.Hub {
			addRules(entry.Client, entry.Via.Name, surface.Prefix(entry.Name))
		} else if entry.Proxy != nil && entry.Proxy.Name != "" {
			addRules(entry.Client, entry.Proxy.Name, "")
		}
		if entry.State != clients.Shadowed {
			g.addFilters(entry, f.place(entry))
		}
	}
}

func (g *guard) addFilters(entry *clients.Server, place string) {
	filters := []surface.Filter{{Include: entry.Include, Exclude: entry.Exclude}}
	// Behind a hub, Proxy is the hub's, and the entry may run one of its own.
	own, _ := launch.Read(entry.Entry.Command, entry.Entry.Args)
	for _, proxy := range []*launch.Proxy{entry.Proxy, own} {
		if proxy != nil {
			filters = append(filters, surface.Filter{Include: proxy.Include, Exclude: proxy.Exclude})
		}
	}
	if entry.Via != nil {
		filters = append(filters, surface.Filter{Exclude: entry.Via.Entry.Exclude})
	}
	for _, filter := range filters {
		g.filters = append(g.filters, namedFilter{filter, entry.Name, place})
	}
}

// isTwin reports whether other may be the same server. Two entries of one client are two servers, as they are to it.
func isTwin(server, other *clients.Server, foreign bool) bool {
	switch {
	case other.IsHub():
		return false
	case other.RuleName == server.RuleName:
		return true
	case !foreign:
		return other.Client != server.Client && sameLaunch(server, other)
	}
	// A copy may have another name, other variables and more arguments, and spell its paths differently.
	words := commandLine(server)
	return !slices.ContainsFunc(commandLine(other), func(theirs string) bool {
		return !slices.ContainsFunc(words, func(ours string) bool {
			return ours == theirs || (!other.Launch.Remote() && filepath.Base(ours) == filepath.Base(theirs))
		})
	})
}

// whyOff says why an entry's client would refuse to start it, or is "".
func (f *files) whyOff(entry *clients.Server) string {
	reason := ""
	switch name := approvedAs(entry); {
	case entry.State == clients.Off:
		reason = entry.Reason
	case entry.Via != nil && entry.Via.Stale:
		reason = "its file has changed since its hub was written"
	case name != "" && entry.State != clients.Shadowed && !entry.Client.Approves(f.env, name):
		reason = "it has not been approved; approve it in a session there"
	default:
		return ""
	}
	return fmt.Sprintf("%s does not start %s (%s): %s", entry.Client.Title, plain.Word(entry.Name), f.place(entry), reason)
}

// userApproves reports whether an entry is the user's own, or has an approval that a clone cannot have brought with it.
func (f *files) userApproves(entry *clients.Server) bool {
	name, overrides := approvedAs(entry), entry.Client.Overrides
	return entry.Scope != clients.Project || (name != "" && overrides != nil && overrides.Unapproved(f.env, name) == "")
}

// approvedAs returns the name under which the client approves a project's entry, or "" if it keeps no approval that we read.
func approvedAs(entry *clients.Server) string {
	switch {
	case entry.Scope != clients.Project || entry.Client.Approves == nil || entry.Isolated():
		return ""
	case entry.Via != nil:
		return entry.Via.Name
	}
	return entry.Name
}

// A verdict says why a tool must never run, and why it needs the user's yes. Each is "" if there is no reason.
type verdict struct{ refusal, question string }

// judgeName needs only the tool's name, so that a refusal starts nothing.
func (g *guard) judgeName(tool string) (v verdict) {
	for _, filter := range g.filters {
		matches := func(globs []string) bool {
			return launch.Match(globs, tool) || launch.Match(globs, filter.server+"/"+tool) || launch.Match(globs, surface.Prefix(filter.server)+tool)
		}
		if (filter.Include != nil && !matches(filter.Include)) || matches(filter.Exclude) {
			return verdict{refusal: "the filter of the entry at " + filter.place + " leaves it out"}
		}
	}
	for _, rule := range g.rules {
		onMetaCall := rule.TestsArgumentsOf(launch.UseTool) || rule.TestsArgumentsOf(launch.ReadTool)
		switch {
		case rule.Whole || rule.Matches(tool) || rule.Matches(rule.prefix+tool) || (onMetaCall && namesInCondition(rule.Text, tool)):
			v.add(rule.Rule)
		case onMetaCall && rule.Effect != policy.Allow:
			v.question = cmp.Or(v.question, "the "+surface.Describe(rule.Rule)+" may apply")
		}
	}
	return v
}

// namesInCondition reports whether the test of arguments in a rule, such as (tool_name:get_*), has a word that fits the tool.
func namesInCondition(rule, tool string) bool {
	_, condition, _ := strings.Cut(rule, "(")
	words := strings.FieldsFunc(condition, func(r rune) bool { return strings.ContainsRune(`():=,/"' `, r) })
	return launch.Match(words, tool)
}

// judge adds what the server says of the tool, and the rules for the meta-tool through which a client would reach it.
func (g *guard) judge(tool *catalog.Tool) verdict {
	v, metaTool := g.judgeName(tool.Name), launch.ReadTool
	if !tool.ReadOnly || tool.Destructive {
		v.question, metaTool = cmp.Or(v.question, "it is not marked read-only"), launch.UseTool
	}
	for _, rule := range g.rules {
		inHub := rule.prefix != ""
		if !rule.TestsArgumentsOf(metaTool) && (rule.Exact == metaTool || (inHub && rule.Matches(metaTool))) {
			v.add(rule.Rule)
		}
	}
	if surface.NeedsApproval(tool) {
		v.question = cmp.Or(v.question, "its server wants the user's approval each time")
	}
	return v
}

// add takes a rule that names the tool. An effect that is not listed here restricts it.
func (v *verdict) add(rule policy.Rule) {
	switch reason := "the " + surface.Describe(rule) + " applies"; rule.Effect {
	case policy.Allow, policy.Grant, policy.Call:
	case policy.Deny, policy.Toggle:
		v.refusal = cmp.Or(v.refusal, reason)
	default:
		v.question = cmp.Or(v.question, reason)
	}
}
