package migrate

import (
	"bytes"
	"context"
	"errors"
	"path/filepath"
	"strings"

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

func (r repository) rules(name string) (ignore, keep ignoreRule) {
	escape := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`).Replace
	return ignoreRule{r.exclude, "/" + escape(r.prefix+name)},
		ignoreRule{filepath.Join(r.dir, ".gitignore"), "!/" + escape(name)}
}

// ignoreLike returns the rule that makes git treat a new lazy file as it treats the config whose entries it takes.
// A config whose bytes are kept outside the repository counts as ignored.
func ignoreLike(lazy, config *file) (ignoreRule, error) {
	repo, err := findRepository(filepath.Dir(lazy.realPath))
	if err != nil || repo.dir == "" {
		return ignoreRule{}, err
	}
	home, err := findRepository(filepath.Dir(config.realPath))
	if err != nil {
		return ignoreRule{}, err
	}
	name := filepath.Base(lazy.realPath)
	ignore, keep := repo.rules(name)
	private := home.top != repo.top || home.ignores(filepath.Base(config.realPath))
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

// addIgnoreRule has the rule written before the lazy file is.
func (d *draft) addIgnoreRule(rule ignoreRule, lazy *file) error {
	if rule.list == "" {
		return nil
	}
	list, err := d.readText(rule.list)
	if err != nil || bytes.Contains(list.content, rule.lines(list.content)) {
		return err
	}
	added := rule.lines(list.content)
	if len(list.content) > 0 && !bytes.HasSuffix(list.content, []byte("\n")) {
		// The line ending moves to the front, so that removing the rule gives back the bytes.
		added = append([]byte("\n"), bytes.TrimRight(added, "\r\n")...)
	}
	d.setText(list, append(bytes.Clone(list.content), added...), beforeLazyFiles)
	list.dependsOn(lazy)
	return nil
}

// dropIgnoreRules has our rules for a lazy file removed once that file is.
func (d *draft) dropIgnoreRules(lazy *file) {
	repo, _ := findRepository(filepath.Dir(lazy.realPath))
	if repo.dir == "" {
		return
	}
	ignore, keep := repo.rules(filepath.Base(lazy.realPath))
	for _, rule := range []ignoreRule{ignore, keep} {
		list, err := d.readText(rule.list)
		if err != nil {
			continue
		}
		lines := rule.lines(list.content)
		content := bytes.Replace(list.content, lines, nil, 1)
		content = bytes.TrimSuffix(content, append([]byte("\n"), bytes.TrimRight(lines, "\r\n")...))
		if len(content) == len(list.content) {
			continue
		}
		if len(content) == 0 {
			content = nil
		}
		d.setText(list, content, afterLazyFiles)
		list.dependsOn(lazy)
	}
}

func (d *draft) gitIgnores(path string) bool {
	ignored, known := d.ignored[path]
	if !known {
		ignored = repository{dir: filepath.Dir(path)}.ignores(filepath.Base(path))
		d.ignored[path] = ignored
	}
	return ignored
}
