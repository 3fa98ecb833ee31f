package prompt

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpbudget/internal/frontmatter"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/secret"
)

// A Style is how a client loads the text of a guide, a rule or a memory. The zero value loads all of it as it is.
type Style struct {
	// Clean takes out what the client does not send, and keeps the lines where they are.
	Clean func(text string) string
	// OnDemand tells a file that is only loaded later. What it imports is still loaded.
	OnDemand func(front *frontmatter.Doc) bool
	// Label returns the text as it is sent, given the path that the client would write.
	Label func(path, text string) string
	// SkipAbove is the size, in bytes, past which the client loads none of a file.
	SkipAbove int
	// Cut returns as much of the text as the client loads, and Limit names the limit for the user.
	Cut   func(text string) string
	Limit string

	Imports Imports
}

// Imports is how a client follows @path.
type Imports struct {
	// Find is nil for a client that follows none.
	Find func(text string) []Import
	// Depth is the length of the longest chain of imports that is loaded.
	Depth int
	// Within is the folder outside which an import is not followed, or "".
	Within string
	// Loads tells by its name whether the client loads a file. Nil accepts all.
	Loads func(path string) bool
	// InPlace is set for a client that puts the text in the place of each mention, and so may load a file twice.
	// It returns what stands round the text or, if the import failed, in its place.
	InPlace func(target, path string, failed bool) string
}

// AddText loads a guide, a rule or a memory with its imports, unless it is loaded already. It reports whether the
// file exists.
func (b *Builder) AddText(kind Kind, path string, style Style) bool {
	text, found := b.Read(path)
	if found && !b.loaded[b.Files.RealPath(path)] {
		b.load(Part{Kind: kind, File: path}, text, style, nil)
	}
	return found
}

// load adds a file and then what it imports. chain holds the real paths of the files that led to it.
func (b *Builder) load(part Part, text string, style Style, chain []string) {
	realPath := b.Files.RealPath(part.File)
	b.loaded[realPath], part.Name = true, b.nameOf(part.File)
	if style.SkipAbove > 0 && len(text) > style.SkipAbove {
		b.report(Flaw{NotLoaded, part.File, 1, fmt.Sprintf("none of %s is loaded: it is larger than %d MB", part.Name, style.SkipAbove>>20),
			"keep what every request needs, and move the rest to files that are read on demand"})
		return
	}
	onDemand := style.OnDemand != nil && style.OnDemand(frontmatter.Parse(text))
	part = b.withBody(part, text, style)
	if !onDemand && strings.TrimSpace(part.Body) != "" {
		part.Text = strings.TrimSpace(part.Body)
		if style.Label != nil && (len(chain) == 0 || style.Imports.InPlace == nil) {
			part.Text = style.Label(b.Sent(part.File), part.Text)
		}
		b.Parts = append(b.Parts, part)
	}
	if style.Imports.Find == nil {
		return
	}
	own := len(b.Parts) - 1
	var marks strings.Builder
	for _, mention := range style.Imports.Find(part.Body) {
		path, failed := b.follow(part, mention, style, append(slices.Clip(chain), realPath))
		if style.Imports.InPlace != nil {
			marks.WriteString(style.Imports.InPlace(mention.Target, b.Sent(path), failed))
		}
	}
	if marks.Len() > 0 && !onDemand {
		b.Parts[own].Text += marks.String()
	}
}

// withBody gives a part as much of the text as the client loads.
func (b *Builder) withBody(part Part, text string, style Style) Part {
	if style.Clean != nil {
		text = style.Clean(text)
	}
	part.Body = text
	if style.Cut != nil {
		part.Body = style.Cut(text)
	}
	if lost := text[len(part.Body):]; strings.TrimSpace(lost) != "" {
		line := 1 + strings.Count(part.Body, "\n")
		part.Note = fmt.Sprintf("cut at line %d", line)
		b.report(Flaw{NotLoaded, part.File, line, fmt.Sprintf("the last %s of %s never reach the model: the limit is %s",
			plain.Count(len(lost), "byte"), part.Name, style.Limit), "shorten it, and put what matters most first"})
	}
	if len(part.Body) > maxCounted {
		part.Body, part.Extra, part.Note = part.Body[:maxCounted], (len(part.Body)-maxCounted)/bytesPerToken, "estimated from its size"
	}
	return part
}

// follow loads what a part imports, or reports why it is not loaded.
func (b *Builder) follow(from Part, mention Import, style Style, chain []string) (path string, failed bool) {
	rules := style.Imports
	broken := func(problem, fix string) {
		if from.IsProse() {
			b.report(Flaw{BrokenImport, from.File, mention.Line, "@" + secret.Script(mention.Target) + " " + problem, fix})
		}
	}
	path, personal := b.resolve(filepath.Dir(chain[len(chain)-1]), mention.Target)
	if personal && b.Portable {
		return filepath.Join(b.Root, filepath.Base(mention.Target)), true
	}
	realPath := b.Files.RealPath(path)
	if rules.Within != "" && !paths.Within(b.Files.RealPath(rules.Within), realPath) {
		if rules.InPlace != nil && mention.namesFile() {
			folder := b.nameOf(rules.Within)
			if folder == "." {
				folder = "the project"
			}
			broken("is not loaded, since it is outside "+folder, "move the file inside, or remove the import")
		}
		return filepath.Join(b.Root, filepath.Base(mention.Target)), true
	}
	text, found, err := b.read(path)
	switch {
	case !found && !mention.namesFile():
		// It is a person, a package or a folder.
	case err != nil && (Part{File: path}).IsProse():
		b.Read(path) // It reports the file as uncounted, as it does a guide.
	case err != nil:
		broken("is not counted: "+err.Error(), "import a text file, or put the path in backticks if it is only a mention")
	case !found:
		// A project may import a file that only some people keep in their home.
		if !strings.HasPrefix(mention.Target, "~/") || !paths.Within(b.realRoot, chain[0]) {
			broken("names no file", "correct the path, which starts from this file's folder, or put it in backticks if it is only a mention")
		}
	case slices.Contains(chain, realPath):
		broken("is a loop: that file is already being imported", "remove the import")
	case rules.InPlace == nil && b.loaded[realPath]:
		return path, false
	case rules.Loads != nil && !rules.Loads(path):
		broken("is not loaded, since the client imports no file of this type", "rename it to .md or .txt, or remove the import")
	case len(chain) > rules.Depth:
		broken(fmt.Sprintf("is not loaded, since the client follows only %d imports in a row", rules.Depth), "import it from the guide itself")
	case b.imports == maxImports || b.importedBytes > maxImported:
		b.report(Flaw{Uncounted, from.File, 1, "the imports after the first " + plain.Number(b.imports) + " are not counted", "import fewer files"})
	default:
		b.imports++
		b.importedBytes += len(text)
		b.load(Part{Kind: from.Kind, File: path, Note: "imported by " + from.Name}, text, style, chain)
		return path, false
	}
	return path, true
}

// resolve returns the file that an import names. personal is true if that depends on the machine.
func (b *Builder) resolve(dir, target string) (path string, personal bool) {
	if rest, inHome := strings.CutPrefix(target, "~/"); inHome {
		return filepath.Join(b.Home, rest), true
	}
	if filepath.IsAbs(target) || strings.HasPrefix(target, "/") {
		return filepath.Clean(target), true
	}
	// A path that leaves the project may come back in by its folder's name, which another checkout does not have.
	inProject, _ := paths.Below(b.realRoot, b.Files.RealPath(dir))
	return filepath.Join(dir, target), !filepath.IsLocal(filepath.Join(inProject, target))
}

// Head returns the whole lines at the start of text that fit in both limits. It cuts a first line that is too long.
func Head(text string, lines, bytes int) string {
	end := 0
	for line := range strings.Lines(text) {
		lines--
		if lines < 0 || end+len(line) > bytes {
			break
		}
		end += len(line)
	}
	if end == 0 {
		end = min(len(text), bytes)
	}
	return text[:end]
}
