// Package gitignore keeps a lazy file as private, or as shared, as the config whose entries it holds.
package gitignore

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"strings"

	"mcpbudget/internal/edit"
	"mcpbudget/internal/git"
)

// ignoreMarker is the comment above each pattern that we add to one of git's lists.
const ignoreMarker = "# mcpbudget: this file is ignored, or not, like the config beside it"

// A repository answers git's questions about one folder. Its zero value is a folder outside any repository.
type repository struct {
	dir string
	// prefix is the way from the top of the work tree to dir, and exclude is the list that is never committed.
	top, prefix, exclude string
}

func findRepository(dir string) (repository, error) {
	if git.Top(dir) == "" {
		return repository{}, nil
	}
	r := repository{dir: dir}
	out, err := git.Output(context.Background(), dir, "rev-parse", "--show-toplevel", "--show-prefix", "--git-path", "info/exclude")
	if errors.Is(err, git.ErrNoCheckout) {
		return repository{}, nil
	}
	lines := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	if err != nil || len(lines) != 3 {
		return repository{}, errors.New("git cannot be asked whether its config is ignored")
	}
	r.top, r.prefix, r.exclude = lines[0], lines[1], filepath.FromSlash(lines[2])
	if !filepath.IsAbs(r.exclude) {
		r.exclude = filepath.Join(dir, r.exclude)
	}
	return r, nil
}

// ignores is false for a tracked file, whatever the patterns say.
func (r repository) ignores(name string, flags ...string) bool {
	_, err := git.Output(context.Background(), r.dir, append(append([]string{"check-ignore", "-q"}, flags...), "--", "./"+name)...)
	return err == nil
}

// An ignoreRule is a line in one of git's lists. Its zero value changes nothing.
type ignoreRule struct{ list, pattern string }

// rules returns the rule that ignores a file of the folder, and the rule that keeps it from being ignored.
func (r repository) rules(name string) (ignore, keep ignoreRule) {
	escape := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace
	return ignoreRule{r.exclude, "/" + escape(r.prefix+name)},
		ignoreRule{filepath.Join(r.dir, ".gitignore"), "!/" + escape(name)}
}

// ignoreLike returns the rule that makes git treat a new lazy file as it treats the config whose entries it takes.
// A config whose bytes are kept outside the repository counts as ignored.
func ignoreLike(lazy, config *edit.File) (ignoreRule, error) {
	repo, err := findRepository(filepath.Dir(lazy.RealPath))
	if err != nil || repo.dir == "" {
		return ignoreRule{}, err
	}
	home, err := findRepository(filepath.Dir(config.RealPath))
	if err != nil {
		return ignoreRule{}, err
	}
	name := filepath.Base(lazy.RealPath)
	ignore, keep := repo.rules(name)
	private := home.top != repo.top || home.ignores(filepath.Base(config.RealPath))
	switch {
	case private == repo.ignores(name):
		return ignoreRule{}, nil
	case private:
		return ignore, nil
	case repo.prefix != "" && (repository{dir: repo.top}).ignores(strings.TrimSuffix(repo.prefix, "/"), "--no-index"):
		return ignoreRule{}, errors.New("git tracks its config but would ignore a lazy file beside it")
	}
	return keep, nil
}

// lines returns the rule as we write it in a list that holds content.
func (r ignoreRule) lines(content []byte) []byte {
	newline := "\n"
	if bytes.Contains(content, []byte("\r\n")) {
		newline = "\r\n"
	}
	return []byte(ignoreMarker + newline + r.pattern + newline)
}

// Match has git treat a new lazy file as it treats its config. Any rule that this takes is written before the lazy file is.
func Match(d *edit.Draft, lazy, config *edit.File) error {
	rule, err := ignoreLike(lazy, config)
	if err != nil || rule.list == "" {
		return err
	}
	list, err := d.Read(rule.list)
	if err != nil || bytes.Contains(list.Text(), rule.lines(list.Text())) {
		return err
	}
	added := rule.lines(list.Text())
	if len(list.Text()) > 0 && !bytes.HasSuffix(list.Text(), []byte("\n")) {
		// The line ending moves to the front, so that removing the rule gives back the bytes.
		added = append([]byte("\n"), bytes.TrimRight(added, "\r\n")...)
	}
	list.SetText(append(bytes.Clone(list.Text()), added...), edit.BeforeLazyFiles)
	list.DependsOn(lazy)
	return nil
}

// Forget has our rules for a lazy file removed once that file is.
func Forget(d *edit.Draft, lazy *edit.File) {
	repo, _ := findRepository(filepath.Dir(lazy.RealPath))
	if repo.dir == "" {
		return
	}
	ignore, keep := repo.rules(filepath.Base(lazy.RealPath))
	for _, rule := range []ignoreRule{ignore, keep} {
		list, err := d.Read(rule.list)
		if err != nil {
			continue
		}
		lines := rule.lines(list.Text())
		content := bytes.Replace(list.Text(), lines, nil, 1)
		content = bytes.TrimSuffix(content, append([]byte("\n"), bytes.TrimRight(lines, "\r\n")...))
		if len(content) == len(list.Text()) {
			continue
		}
		if len(content) == 0 {
			content = nil
		}
		list.SetText(content, edit.AfterLazyFiles)
		list.DependsOn(lazy)
	}
}

// A Cache remembers which files git ignores, by their paths.
type Cache map[string]bool

// Ignores reports whether git ignores the file. It never ignores one that it tracks.
func (c Cache) Ignores(path string) bool {
	ignored, known := c[path]
	if !known {
		ignored = repository{dir: filepath.Dir(path)}.ignores(filepath.Base(path))
		c[path] = ignored
	}
	return ignored
}
