package catalog

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/upstream"
)

// A Basis is all that decides which catalog an entry serves to a client, and that there is no doubt about it.
type Basis struct {
	// Files matter by their content, and Places by whether they exist.
	Files, Places []string
	// Variables are those whose values may have identified the server.
	Variables []string
	// The catalog is too old outside these times.
	From, Until time.Time
}

// Basis takes the catalog that Load returned.
func (e Entry) Basis(client upstream.Client, c *Catalog) Basis {
	basis := Basis{
		Files: []string{
			filepath.Join(e.folder, e.baseName()), filepath.Join(e.folder, e.variantName(client)),
			e.markPath(failureSuffix), e.markPath(volatileSuffix),
		},
		Variables: slices.Concat(slices.Collect(maps.Keys(e.spec.Vars)), e.rivalVars),
		From:      c.Learned.Add(-maxAge), Until: c.Learned.Add(maxAge),
	}
	if _, err := os.Stat(basis.Files[0]); e.guessed || err != nil {
		basis.Files = append(basis.Files, e.folder) // The catalog was chosen among the files in it.
	}
	dir := realPath(e.spec.Dir)
	for _, file := range c.files {
		basis.Files = append(basis.Files, paths.Absolute(dir, file.name))
	}
	for _, name := range operands(e.spec.Args) {
		if name != "" && !filepath.IsAbs(name) {
			basis.Places = append(basis.Places, filepath.Join(e.spec.Dir, name)) // See decisiveDir.
		}
	}
	for folder := range paths.Upward(dir) {
		basis.Places = append(basis.Places, filepath.Join(folder, ".git"))
	}
	return basis
}

// IsAmbient reports whether a variable describes a terminal, a login or a client's session, and not a server.
func IsAmbient(variable string) bool { return launch.Match(ambient(), variable) }
