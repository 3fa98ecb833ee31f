package lockfile

import (
	"cmp"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/catalog"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/workspace"
	"mcpbudget/tokencount"
)

// A StandIn replaces text that differs between machines.
type StandIn struct{ local, portable string }

// FolderStandIns covers the project's folder and the home, in each spelling that a server may give them.
func FolderStandIns(ws *workspace.Workspace) []StandIn {
	var standIns []StandIn
	for _, folder := range []StandIn{{ws.Root, "<project>"}, {ws.Options.Machine.Home, "<home>"}} {
		resolved, _ := filepath.EvalSymlinks(folder.local)
		for _, path := range []string{filepath.Clean(folder.local), resolved} {
			if !filepath.IsAbs(path) || filepath.Dir(path) == path {
				continue
			}
			slashed, quoted := filepath.ToSlash(path), jsondoc.String(path)
			for _, spelling := range []string{path, slashed, quoted[1 : len(quoted)-1], (&url.URL{Path: slashed}).EscapedPath()} {
				if !slices.ContainsFunc(standIns, func(known StandIn) bool { return known.local == spelling }) {
					standIns = append(standIns, StandIn{spelling, folder.portable})
				}
			}
		}
	}
	return standIns
}

// Portable returns a catalog as any machine would record it: without these folders and the launch's credentials.
// A text that locked, which may be nil, has as it stands is kept: an example such as /app may happen to be our folder.
func Portable(offered *catalog.Catalog, spec launch.Spec, folders []StandIn, locked *Server) *catalog.Catalog {
	known := map[string]bool{}
	if locked != nil {
		known[locked.Instructions.Digest] = true
		for _, tool := range locked.Tools {
			known[tool.Digest] = true
		}
	}
	standIns := slices.Clone(folders)
	for _, values := range []map[string]string{spec.Vars, spec.Headers} {
		for name, value := range values {
			if secret.Literal(name, value) {
				standIns = append(standIns, StandIn{value, "<secret>"})
			}
		}
	}
	// One folder may lie in the other.
	slices.SortFunc(standIns, func(a, b StandIn) int { return cmp.Or(len(b.local)-len(a.local), strings.Compare(a.local, b.local)) })
	clean := func(text string) string {
		for _, standIn := range standIns {
			text = standIn.apply(text)
		}
		return text
	}
	result := &catalog.Catalog{ServerInfo: clean(offered.ServerInfo), Instructions: clean(offered.Instructions)}
	if known[digestOf(offered.Instructions)] {
		result.Instructions = offered.Instructions
	}
	for _, tool := range offered.Tools {
		if known[toolDigest(tool)] {
			result.Tools = append(result.Tools, tool)
			continue
		}
		if strings.Contains(tool.Schema, `\`) {
			// The counted form has one way to escape a path, where JSON libraries have several.
			tool.Schema = gjson.Get(tokencount.Form("", "", tool.Schema), "input_schema").Raw
		}
		tool.Title, tool.Description, tool.Schema = clean(tool.Title), clean(tool.Description), clean(tool.Schema)
		result.Tools = append(result.Tools, tool)
	}
	return result
}

// apply leaves a match inside a longer name alone: /app is not in /usr/app or /apple.
func (s StandIn) apply(text string) string {
	if !strings.Contains(text, s.local) {
		return text
	}
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, s.local)
		out.WriteString(before)
		if !found {
			return out.String()
		}
		joinedBefore := before != "" && isNameByte(before[len(before)-1]) && !strings.HasSuffix(before, `\n`)
		joinedAfter := after != "" && isNameByte(after[0])
		if joinedBefore || joinedAfter {
			out.WriteString(s.local)
		} else {
			out.WriteString(s.portable)
		}
		text = after
	}
}

func isNameByte(c byte) bool {
	return c == '_' || c == '-' || ('0' <= c && c <= '9') || ('A' <= c && c <= 'Z') || ('a' <= c && c <= 'z')
}
