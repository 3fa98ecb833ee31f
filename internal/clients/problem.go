package clients

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/disk"
	"mcpbudget/internal/lazyfile"
)

// A Problem is something wrong in a file.
type Problem struct {
	// Rule is the id of the finding.
	Rule string
	// Client is the id of the client that reads the file.
	Client string
	// Server is the entry at fault, if the problem is in one.
	Server string
	File   string
	Line   int
	// Message and Fix hold no secret.
	Message, Fix string
	// Fatal is true when servers may be missing because of it, so that no total is complete.
	Fatal bool
}

// The values of Problem.Rule.
const (
	UnreadableConfig = "unreadable-config"
	InvalidEntry     = "invalid-entry"
	IgnoredKey       = "ignored-key"
	ClientRejects    = "client-rejects"
	// UnsupportedConfig belongs to no client: it is a file whose servers mcpbudget does not read.
	UnsupportedConfig = "unsupported-config"
)

func (p Problem) Error() string {
	if p.Line == 0 {
		return fmt.Sprintf("%s: %s; %s", p.File, p.Message, p.Fix)
	}
	return fmt.Sprintf("%s:%d: %s; %s", p.File, p.Line, p.Message, p.Fix)
}

// checkShape reports what keeps a client from finding the servers in a file that we can parse.
func checkShape(e *Env, client *Client, source Source, file *disk.File) {
	problem := Problem{Client: client.ID, File: source.Path}
	servers := file.Get(source.Keys...)
	switch {
	case servers.IsObject():
		checkSyntax(e, client, source, file)
	case servers.Type != gjson.Null:
		problem.Rule, problem.Line, problem.Fatal = UnreadableConfig, file.Line(servers, source.Keys...), true
		problem.Message = fmt.Sprintf("%q is not an object", source.Keys[len(source.Keys)-1])
		problem.Fix = "make it an object with one key for each server"
		e.Log.Report(problem)
	case len(source.Keys) == 1:
		keys := serverMapKeys(file)
		if keys == nil || (len(keys) == 0 && source.mixed) || len(file.Members(keys...)) == 0 {
			return
		}
		problem.Rule, problem.Line = IgnoredKey, file.Line(file.Get(keys...), keys...)
		problem.Message = fmt.Sprintf("%s reads servers from %q only, and ignores those under %q",
			client.Title, source.Keys[0], strings.Join(keys, "."))
		if len(keys) == 0 {
			problem.Message = fmt.Sprintf("%s ignores servers that are not under %q", client.Title, source.Keys[0])
		}
		problem.Fix = fmt.Sprintf("put them under a top-level %q key", source.Keys[0])
		e.Log.Report(problem)
	}
}

func checkSyntax(e *Env, client *Client, source Source, file *disk.File) {
	doc := file.JSON
	if doc == nil || lazyfile.Is(source.Path) {
		return
	}
	rejects := func(departure syntax, offset int, what, fix string) {
		if source.Format.rejects&departure != 0 && offset >= 0 {
			e.Log.Report(Problem{Rule: ClientRejects, Client: client.ID, File: source.Path, Line: doc.Line(offset),
				Message: fmt.Sprintf("%s rejects a file with %s, and loads none of its servers", client.Title, what), Fix: fix})
		}
	}
	if doc.BOM {
		rejects(byteOrderMark, 0, "a byte-order mark (BOM)", "save the file as UTF-8 without a BOM")
	}
	rejects(comments, doc.Comment, "a comment", "remove the comments")
	rejects(trailingCommas, doc.TrailingComma, "a trailing comma", "remove the comma")
}

// invalid marks an entry that the client skips.
func invalid(e *Env, server *Server, fault string) {
	server.fail("invalid entry: " + fault)
	server.Yields = true
	e.Log.Report(Problem{Rule: InvalidEntry, Client: server.Client.ID, Server: server.Name, File: server.File.Path, Line: server.Line,
		Message: fmt.Sprintf("server %q cannot start: %s", server.Name, fault), Fix: "correct the entry, or remove it"})
}

func checkIgnoredKeys(e *Env, server *Server) {
	report := func(key, message, fix string) {
		e.Log.Report(Problem{Rule: IgnoredKey, Client: server.Client.ID, Server: server.Name, File: server.File.Path,
			Line:    server.File.Line(server.field(key), append(slices.Clone(server.Keys), key)...),
			Message: fmt.Sprintf("%s %s %q in server %q", server.Client.Title, message, key, server.Name), Fix: fix})
	}
	if lazyfile.Is(server.Source.Path) {
		return
	}
	if server.Format.strictKeys && server.Entry.Lazy != nil {
		report("lazy", "complains at each start about", "remove the key, and set servers.NAME.lazy in mcpbudget's settings")
	}
	for _, key := range server.Format.ignores {
		value := server.field(key)
		harmless := (key == "disabled" && value.Type == gjson.False) || (key == "enabled" && value.Type == gjson.True)
		if !value.Exists() || harmless || (key == "disabled" && server.Source.loose) {
			continue
		}
		fix := "remove the key"
		if value.IsBool() {
			fix = fmt.Sprintf("switch the server off in %s itself, or remove the entry", server.Client.Title)
		}
		report(key, "ignores", fix)
	}
}
