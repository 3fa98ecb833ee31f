package agents

import (
	"slices"
	"strings"

	"mcpbudget/internal/documents"
	"mcpbudget/internal/frontmatter"
)

// otherGroup takes the names that are added to an mcp: of named groups.
const otherGroup = "other"

// declare adds names to mcp:, keeping its shape, and returns those that it wrote.
// A plain list has no place for an optional name.
//
// A new field is the first line of the frontmatter, where no multi-line value above it can take it in. People start
// with name:, so when there is no backup that place also shows that the field is ours.
func declare(front *frontmatter.Doc, added []documents.Declaration) (*frontmatter.Doc, []documents.Declaration) {
	added = slices.SortedFunc(slices.Values(added), func(a, b documents.Declaration) int { return strings.Compare(a.Name, b.Name) })
	switch field := front.Get(documents.DeclarationKey); {
	case len(added) == 0:
		return front, nil
	case field.Kind == frontmatter.Absent:
		return front.Insert(front.Start, documents.DeclarationKey+": "+newDeclarations(added)), added
	case field.Kind == frontmatter.Empty:
		return front.Set(field, newDeclarations(added)), added
	}
	var written []documents.Declaration
	for _, addition := range added {
		before, _ := documents.Declarations(front)
		edited := addDeclaration(front, addition)
		after, flaw := documents.Declarations(edited)
		if flaw == nil && edited.Flaw == nil && len(after) == len(before)+1 && slices.Contains(namesOf(after), addition.Name) {
			front, written = edited, append(written, addition)
		}
	}
	return front, written
}

func newDeclarations(declared []documents.Declaration) string {
	var required, optional []string
	for _, declaration := range declared {
		if declaration.Optional {
			optional = append(optional, declaration.Name)
		} else {
			required = append(required, declaration.Name)
		}
	}
	switch {
	case len(optional) == 0:
		return frontmatter.FlowList(required, frontmatter.Quote)
	case len(required) == 0:
		return "{" + group(documents.OptionalGroup, optional...) + "}"
	}
	return "{" + group(documents.RequiredGroup, required...) + ", " + group(documents.OptionalGroup, optional...) + "}"
}

func group(key string, names ...string) string {
	return key + ": " + frontmatter.FlowList(names, frontmatter.Quote)
}

func addDeclaration(front *frontmatter.Doc, addition documents.Declaration) *frontmatter.Doc {
	list := front.Get(documents.DeclarationKey)
	if groups := list; groups.Kind == frontmatter.Map {
		key := groupFor(groups, addition)
		list = groups.Get(key)
		if list.Kind == frontmatter.Absent {
			return front.Append(groups, frontmatter.Inline(group(key, addition.Name)))
		}
	} else if addition.Optional {
		return front
	}
	switch list.Kind {
	case frontmatter.List:
		return front.Append(list, frontmatter.Inline(frontmatter.Quote(addition.Name)))
	case frontmatter.Empty, frontmatter.Scalar:
		var names []string
		for name := range strings.SplitSeq(list.Text+","+addition.Name, ",") {
			name = strings.TrimSpace(name)
			if name != "" {
				names = append(names, name)
			}
		}
		return front.Set(list, frontmatter.FlowList(names, frontmatter.Quote))
	}
	return front
}

func groupFor(groups frontmatter.Value, addition documents.Declaration) string {
	named := slices.ContainsFunc(groups.Items, func(group frontmatter.Value) bool {
		return group.Key != documents.RequiredGroup && group.Key != documents.OptionalGroup
	})
	switch {
	case addition.Optional:
		return documents.OptionalGroup
	case named && groups.Get(documents.RequiredGroup).Kind == frontmatter.Absent:
		return otherGroup
	}
	return documents.RequiredGroup
}

// undeclare takes out of mcp: the names for which goes is true. It does so only if the field is exactly what declare
// would make of the earlier one, and ours is true for every added name. A field that was edited since is the user's.
func undeclare(front, earlier *frontmatter.Doc, ours, goes func(name string) bool) (_ *frontmatter.Doc, removed []string) {
	now, _ := documents.Declarations(front)
	then, _ := documents.Declarations(earlier)
	added := slices.DeleteFunc(now, func(d documents.Declaration) bool { return slices.Contains(namesOf(then), d.Name) })
	if len(added) == 0 || slices.ContainsFunc(added, func(d documents.Declaration) bool { return !ours(d.Name) }) {
		return front, nil
	}
	// An editor or git may have changed the line endings.
	asWritten := func(front *frontmatter.Doc) string {
		return strings.ReplaceAll(front.Text(documents.DeclarationKey), "\r\n", "\n")
	}
	if again, _ := declare(earlier, added); asWritten(again) != asWritten(front) {
		return front, nil
	}
	removed = slices.DeleteFunc(namesOf(added), func(name string) bool { return !goes(name) })
	kept, _ := declare(earlier, slices.DeleteFunc(added, func(d documents.Declaration) bool { return goes(d.Name) }))
	field, _ := front.Field(documents.DeclarationKey)
	return front.Replace(field, asWritten(kept)), removed
}

// supersededMark comments out a line of the user's while one of ours replaces it.
const supersededMark = "# mcpbudget: replaces "

// supersede replaces a one-line field with a line of ours, and keeps the field as a comment.
func supersede(front *frontmatter.Doc, field frontmatter.Field, line string) *frontmatter.Doc {
	return front.Replace(field, supersededMark+front.Text(field.Key)+line)
}

// withdraw removes a field of ours, and brings back the one that it superseded.
func withdraw(front *frontmatter.Doc, key string) *frontmatter.Doc {
	field, _ := front.Field(key)
	front = front.Replace(field, "")
	if mark, rest, marked := front.Comment(supersededMark + key); marked {
		return front.Replace(mark, key+rest)
	}
	return front
}
