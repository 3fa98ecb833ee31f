package rewrite

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/rewrite/internal/splice"
)

// reference matches ${env:NAME}, ${NAME}, ${NAME:-DEFAULT} and $NAME.
var reference = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{(env:)?([A-Za-z_]\w*)(?::-[^}]*)?\}|\$([A-Za-z_]\w*)`)
})

// passVariables has a client that cuts its servers' environment give the hub the variables that its members use.
// The hub cuts it again for each of them, by the same rules.
func (hub definition) passVariables(members []string) {
	format, moved := hub.in.format, hub.in.moved()
	if format.PassKey != "" {
		names := hub.Get(format.PassKey).Strings()
		for _, member := range members {
			names = appendNew(names, moved.Get(member, format.PassKey).Strings()...)
			for _, key := range format.SignInKeys {
				if strings.Contains(key, "env") {
					names = appendNew(names, textsIn(moved.Get(member, key))...)
				}
			}
		}
		setList(hub.Node, format.PassKey, names)
	}
	if format.Reference == "" || format.PassesAll {
		return
	}
	references := map[string]string{}
	for _, member := range members {
		for _, text := range textsIn(moved.Get(member)) {
			for _, match := range reference().FindAllStringSubmatch(text, -1) {
				// A default has to be applied by the client, which hands over an unset variable as an empty one.
				name := match[2] + match[3]
				if (match[1] != "") == strings.Contains(format.Reference, "env:") && !strings.Contains(references[name], ":-") {
					references[name] = match[0]
				}
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(references)) {
		if env, err := tableAt(hub.Node, []string{"env"}); err == nil && env.Get(name) == nil {
			env.Add(env.Len(), name, jsondoc.String(references[name]))
		}
	}
}

// textsIn returns every string in a value.
func textsIn(value *splice.Node) []string {
	if value.IsString() {
		return []string{value.Text()}
	}
	var texts []string
	for at := range value.Len() {
		texts = append(texts, textsIn(value.At(at))...)
	}
	return texts
}
