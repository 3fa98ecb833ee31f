package git

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcpbudget/internal/paths"
)

// maxLinkHops ends a loop of links.
const maxLinkHops = 40

// An Export writes the files of a commit into a folder as they are asked for. Nothing in the commit can make it write
// outside that folder.
type Export struct {
	checkout string
	target   *os.Root
	// objects holds the id of each file and link, by its path with slashes, and names lists those paths in order.
	objects map[string]string
	names   []string
	links   map[string]string
	asked   map[string]bool
}

// NewExport starts to copy the folder checkout, as it is at ref, into dir. It writes the links at once.
func NewExport(ctx context.Context, checkout, ref, dir string) (*Export, error) {
	listing, err := Output(ctx, checkout, "ls-tree", "-r", "-z", "--end-of-options", ref)
	if err != nil {
		return nil, err
	}
	e := &Export{checkout: checkout, objects: map[string]string{}, asked: map[string]bool{}}
	var links []string
	for record := range strings.SplitSeq(listing, "\x00") {
		head, name, _ := strings.Cut(record, "\t")
		if fields := strings.Fields(head); len(fields) == 3 && fields[1] == "blob" {
			e.objects[name] = fields[2]
			if fields[0] == "120000" {
				links = append(links, name)
			}
		}
	}
	e.names = slices.Sorted(maps.Keys(e.objects))
	e.links, err = e.contents(ctx, links)
	if err != nil {
		return nil, err
	}
	e.target, err = os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	for name, target := range e.links {
		// A system that makes no links has none in the working tree either.
		_ = errors.Join(e.target.MkdirAll(path.Dir(name), 0o700), e.target.Symlink(filepath.FromSlash(target), name))
	}
	return e, nil
}

// Close releases the folder.
func (e *Export) Close() error { return e.target.Close() }

// Add writes the files at these paths in the folder, and for a subfolder the Markdown and TOML files below it.
// It reports whether any was new.
func (e *Export) Add(ctx context.Context, wanted []string) (bool, error) {
	var names []string
	for _, file := range wanted {
		if name, inside := paths.Below(e.target.Name(), file); inside {
			names = e.collect(names, filepath.ToSlash(name), 0)
		}
	}
	contents, err := e.contents(ctx, names)
	for name, content := range contents {
		err = errors.Join(err, e.target.MkdirAll(path.Dir(name), 0o700), e.target.WriteFile(name, []byte(content), 0o600))
	}
	return len(names) > 0, err
}

// collect appends the files that name leads to, through any links, unless it was asked for before.
func (e *Export) collect(names []string, name string, hops int) []string {
	if e.asked[name] || hops > maxLinkHops || !filepath.IsLocal(name) {
		return names
	}
	e.asked[name] = true
	for link := name; link != "."; link = path.Dir(link) {
		if target, isLink := e.links[link]; isLink {
			return e.collect(names, path.Join(path.Dir(link), target, name[len(link):]), hops+1)
		}
	}
	if e.objects[name] != "" {
		return append(names, name)
	}
	at, _ := slices.BinarySearch(e.names, name+"/")
	for ; at < len(e.names) && strings.HasPrefix(e.names[at], name+"/"); at++ {
		if below := e.names[at]; e.links[below] != "" || slices.Contains([]string{".md", ".mdc", ".toml"}, path.Ext(below)) {
			names = e.collect(names, below, hops)
		}
	}
	return names
}

// contents reads files of the commit in one run of git.
func (e *Export) contents(ctx context.Context, names []string) (map[string]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	var ids strings.Builder
	for _, name := range names {
		ids.WriteString(e.objects[name] + "\n")
	}
	rest, err := run(ctx, e.checkout, ids.String(), "cat-file", "--batch=%(objectsize)")
	if err != nil {
		return nil, err
	}
	contents := map[string]string{}
	for _, name := range names {
		head, body, _ := strings.Cut(rest, "\n")
		size, err := strconv.Atoi(head)
		if err != nil || size >= len(body) {
			return nil, fmt.Errorf("git cannot read %q: fetch the commit in full", name)
		}
		contents[name], rest = body[:size], body[size+1:]
	}
	return contents, nil
}
