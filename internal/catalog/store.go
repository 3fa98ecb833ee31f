package catalog

import (
	"crypto/sha256"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpbudget/internal/atomicfile"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/paths"
	"mcpbudget/internal/upstream"
	"mcpbudget/internal/wire"
)

const (
	// maxFiles is how many files are kept for one command line. The oldest go first.
	maxFiles = 256
	// projectSeparator stands between the entry and the project in the name of a catalog's file. No other name has it.
	projectSeparator = "@"
)

// A Store is the cache of catalogs. Many goroutines and processes may use one folder at once.
type Store struct {
	// Dir is the cache folder. With "", nothing is kept.
	Dir string
	// StateDir is passed on as upstream.Options.StateDir.
	StateDir string
}

// Cached returns the stored catalog of a server, or nil. It starts nothing.
func (s Store) Cached(spec launch.Spec) *Catalog { return s.Entry(spec).Load() }

// An Entry is the place of one launch in the store. For each project that the server has started in, it holds the
// catalog that was last measured, and a variant for each kind of client that was given another one.
type Entry struct {
	spec launch.Spec
	// folder holds every entry with the same command line. It is "" when nothing is kept.
	folder string
	key    [sha256.Size]byte
	// project is the workingProject.
	project string
	origin  origin
	// lent, if set, is another entry whose catalog is served until this one has its own.
	lent *Entry
	// guessed is true for the result of Guess, and rivalVars holds the variables of the entries that it chose among.
	guessed   bool
	rivalVars []string
}

// An origin lets a proxy that cannot find its own config entry tell whether a stored catalog is its own.
type origin struct {
	// guessed is true when vars is a whole environment, which nothing but an equal one may match.
	guessed bool
	project string
	vars    []string
}

// Entry returns the place of a launch.
func (s Store) Entry(spec launch.Spec) Entry {
	entry := Entry{
		spec: spec, key: identity(spec), project: workingProject(spec),
		origin: origin{project: inMainCheckout(spec.Project), vars: slices.Sorted(maps.Keys(spec.Vars))},
	}
	if s.Dir != "" {
		entry.folder = filepath.Join(s.Dir, "catalogs", shortName(digest(commandLine(spec)...)))
	}
	return entry
}

// Guess is Entry for a launch whose Vars and Project are unknown. It takes the most specific stored entry whose variables
// have their values in spec.Env and whose project holds spec.Dir. Failing that, the whole environment identifies the server.
// In the home or above a project, which is no other project's folder, that project's catalog is borrowed.
func (s Store) Guess(spec launch.Spec) Entry {
	env := map[string]string{}
	for _, pair := range spec.Env {
		name, value, _ := strings.Cut(pair, "=")
		env[name] = value
	}
	own := spec
	own.Vars = maps.Clone(env)
	globs := ambient()
	maps.DeleteFunc(own.Vars, func(name, _ string) bool { return launch.Match(globs, name) })
	best := s.Entry(own)
	best.origin = origin{guessed: true}

	var lent *Entry
	var rivalVars []string
	files, _ := os.ReadDir(best.folder)
	dir, tried := inMainCheckout(realPath(spec.Dir)), map[string]bool{}
	for _, file := range files {
		key, _, isBase := strings.Cut(file.Name(), projectSeparator)
		if !isBase || tried[key] {
			continue
		}
		found, ok := readOrigin(filepath.Join(best.folder, file.Name()))
		if !ok || found.guessed {
			continue
		}
		tried[key], rivalVars = true, append(rivalVars, found.vars...)
		spec.Project, spec.Vars = found.project, map[string]string{}
		for _, name := range found.vars {
			spec.Vars[name] = env[name]
		}
		switch entry := s.Entry(spec); {
		case shortName(entry.key) != key:
		case found.project == "" || holds(found.project, dir):
			if found.narrower(best.origin) {
				best = entry
			}
		case holds(dir, found.project) || (env["HOME"] != "" && holds(spec.Dir, env["HOME"])):
			lent = &entry
		}
	}
	best.lent, best.guessed, best.rivalVars = lent, true, rivalVars
	return best
}

// holds reports whether dir is folder or lies below it.
func holds(folder, dir string) bool {
	return paths.Within(realPath(folder), realPath(dir))
}

func (o origin) narrower(other origin) bool {
	if len(o.vars) != len(other.vars) {
		return len(o.vars) > len(other.vars)
	}
	return len(o.project) >= len(other.project)
}

// Load returns the entry's catalog for this project or, failing that, the newest of another. It is nil if none can be read.
func (e Entry) Load() *Catalog {
	if own := e.read(e.baseName()); own != nil {
		return own
	}
	if other := e.read(e.newestBase()); other != nil || e.lent == nil {
		return other
	}
	return e.lent.Load()
}

func (e Entry) baseName() string {
	return shortName(e.key) + projectSeparator + shortName(digest(e.project))
}

// newestBase returns the name of the entry's last written catalog in any project, or "".
func (e Entry) newestBase() (name string) {
	var newest time.Time
	prefix := shortName(e.key) + projectSeparator
	files, _ := os.ReadDir(e.folder)
	for _, file := range files {
		if !strings.HasPrefix(file.Name(), prefix) {
			continue
		}
		if info, err := file.Info(); err == nil && info.ModTime().After(newest) {
			name, newest = file.Name(), info.ModTime()
		}
	}
	return name
}

// Save replaces the entry's catalog, which also retires its variants and its last failure.
func (e Entry) Save(c *Catalog) error {
	e.ForgetFailure()
	stamped := *c
	stamped.project, stamped.files = e.project, stampFiles(e.spec)
	return e.write(e.baseName(), e.origin, &stamped)
}

// For returns the variant of base, the entry's catalog, that this kind of client was last given, or else base.
func (e Entry) For(client upstream.Client, base *Catalog) *Catalog {
	if variant := e.read(e.variantName(client)); variant != nil && variant.Learned.Equal(base.Learned) {
		return variant
	}
	return base
}

// Update stores what a running server listed for a client before any call. A list can depend on the client's
// capabilities and era, so it is kept as a variant, unless the client is like the one of an audit or the catalog is in doubt.
func (e Entry) Update(client upstream.Client, listed *Catalog) error {
	base := e.Load()
	if base == nil || e.Doubt(base) != "" || base.Version() != listed.Version() {
		return e.Save(listed)
	}
	e.ForgetFailure()
	switch {
	case listed.Equal(e.For(client, base)):
		return nil
	case kind(client) == kind(upstream.Client{}) || listed.empty():
		return e.Save(listed)
	}
	// A variant carries the time of its base, and is void once that is replaced.
	variant := *listed
	variant.Learned = base.Learned
	return e.write(e.variantName(client), origin{guessed: true}, &variant)
}

func (e Entry) variantName(client upstream.Client) string {
	return shortName(e.key) + "-" + shortName(digest(e.project, kind(client)))
}

// kind is equal for clients that a server has no reason to tell apart.
func kind(client upstream.Client) string {
	var traits []string
	for name, value := range wire.Members(client.Capabilities) {
		traits = append(traits, name+value)
	}
	slices.Sort(traits)
	if client.Modern {
		traits = append(traits, wire.ModernVersion)
	}
	return strings.Join(traits, " ")
}

func (e Entry) read(name string) *Catalog {
	if e.folder == "" {
		return nil
	}
	data, err := os.ReadFile(filepath.Join(e.folder, name))
	if err != nil {
		return nil
	}
	return decodeFile(data, e.key)
}

func (e Entry) write(name string, from origin, c *Catalog) error {
	if e.folder == "" {
		return nil
	}
	e.prune()
	return atomicfile.Private(filepath.Join(e.folder, name), encodeFile(from, c, e.key))
}

// prune makes room for one more file, since each new value of a variable leaves an entry behind.
func (e Entry) prune() {
	files, _ := os.ReadDir(e.folder)
	if len(files) < maxFiles {
		return
	}
	written := map[string]time.Time{}
	for _, file := range files {
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
			written[file.Name()] = info.ModTime()
		}
	}
	oldest := slices.SortedFunc(maps.Keys(written), func(a, b string) int { return written[a].Compare(written[b]) })
	for _, name := range oldest[:min(len(oldest), len(files)-maxFiles+1)] {
		_ = os.Remove(filepath.Join(e.folder, name))
	}
}
