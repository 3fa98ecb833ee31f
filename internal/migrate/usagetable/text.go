package usagetable

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/clients"
	"mcpbudget/internal/documents"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/surface"
	"mcpbudget/internal/workspace"
)

// longestPurpose is in characters.
const longestPurpose = 100

const tableHead = `
## MCP servers that load on demand

| Server | For | How to reach it |
|---|---|---|
`

func tableOf(rows map[string]string) string {
	var table strings.Builder
	table.WriteString(documents.TableBegin + tableHead)
	for _, name := range slices.Sorted(maps.Keys(rows)) {
		table.WriteString(rows[name] + "\n")
	}
	return table.String() + documents.TableEnd
}

func tableRow(name, purpose, way string) string {
	return "| `" + name + "` | " + purpose + " | " + way + " |"
}

// purposesIn reads the table in a guide: what each server is for, by the text of its nameCell.
func purposesIn(guide string) map[string]string {
	purposes := map[string]string{}
	if start, end, found := documents.FindTable(guide); found {
		for line := range strings.Lines(guide[start:end]) {
			if cells := strings.Split(line, "|"); len(cells) == 5 && strings.Contains(cells[1], "`") {
				purposes[strings.Trim(cells[1], "` ")] = strings.TrimSpace(cells[2])
			}
		}
	}
	return purposes
}

// nameCell returns a name as it can stand between backticks in a table.
func nameCell(name string) string {
	return plain.ShortLine(strings.NewReplacer("`", " ", "|", " ", "<", " ").Replace(name), longestPurpose)
}

// purposeOf says in one line what a server is for: in its own words if it has any, and else by its tools' names.
func purposeOf(server *clients.Server, offered *catalog.Catalog) string {
	if offered == nil {
		return ""
	}
	var names []string
	for _, tool := range offered.Tools[:min(len(offered.Tools), longestPurpose)] {
		names = append(names, tool.Name)
	}
	masker := secret.Of(server.Launch)
	return cmp.Or(
		prose(firstSentence(masker.Text(gjson.Get(offered.ServerInfo, "description").Str))),
		prose(firstSentence(masker.Text(offered.Instructions))),
		prose(masker.Text(strings.Join(names, ", "))))
}

// firstSentence passes over headings, which say no more than the server's name.
func firstSentence(text string) string {
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line != "" && line[0] != '#' {
			sentence, _, _ := strings.Cut(line, ". ")
			return sentence
		}
	}
	return ""
}

// prose keeps only words and plain punctuation. The model takes a guide for the user's own instructions,
// so a server must not be able to put markup, a link or an @import in it.
func prose(text string) string {
	words := slices.DeleteFunc(strings.Fields(text), func(word string) bool {
		return strings.Contains(word, "://") || strings.Contains(word, "www.")
	})
	return plain.ShortLine(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.N, unicode.Mc) || strings.ContainsRune(".,'-_/", r) {
			return r
		}
		return ' '
	}, strings.Join(words, " ")), longestPurpose)
}

// wayTo tells the model how to reach a server.
func wayTo(ws *workspace.Workspace, server *clients.Server, offered *catalog.Catalog) string {
	entry := server.Name
	switch {
	case server.Isolated():
		var ways []string
		for _, use := range ws.UsesOf(server, nil) {
			if document := use.Document; use.Needed() && !document.Generated() && len(ways) < 4 {
				ways = append(ways, "the "+string(document.Kind)+" `"+nameCell(document.Name)+"`")
			}
		}
		return "only through " + strings.Join(ways, " or ")
	case server.Proxy.Mode == launch.Names:
		return "call its tools directly; `" + surface.LookupName(offered) + "` gives their parameters"
	case server.Proxy.Mode.KeepsNames() || (server.Proxy.Mode == "" && server.Via == nil):
		return "call its tools directly"
	case server.Via != nil:
		entry = server.Via.Name
	}
	if server.Client.GuidePrefix != nil {
		prefix := "`" + server.Client.GuidePrefix(entry)
		return prefix + launch.SearchTools + "`, then " + prefix + launch.UseTool + "`"
	}
	return "`" + launch.SearchTools + "`, then `" + launch.UseTool + "`, on `" + nameCell(entry) + "`"
}
