// Package diff shows what an edit changes, with no secret in it. A diff is for reading, not for patch.
package diff

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"mcpbudget/internal/clients"
	"mcpbudget/internal/entry"
	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/lists"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/splice"
)

// longestLine is in characters.
const longestLine = 2000

// Header returns the two lines that name a file, given whether it exists before and after.
func Header(path string, before, after bool) string {
	names := map[bool]string{true: plain.Line(path), false: "/dev/null"}
	return "--- " + names[before] + "\n+++ " + names[after] + "\n"
}

// Entries shows the keys that differ in each of these entries of a config, one to a line.
// It is written from parsed values, so that no comment and no other part of the file can reach it.
func Entries(before, after *splice.Node, entries [][]string, syntax splice.Syntax) string {
	var out strings.Builder
	for _, keys := range entries {
		old, now := before.Get(keys...), after.Get(keys...)
		if splice.Equal(old, now) {
			continue
		}
		fmt.Fprintf(&out, "@@ %s @@\n", plain.Line(strings.Join(keys, " > ")))
		if entry.LaunchIn(old) != old && entry.LaunchIn(now) != now {
			old, now = entry.LaunchIn(old), entry.LaunchIn(now)
		}
		writeKeys(&out, "-", old, now, syntax)
		writeKeys(&out, "+", now, old, syntax)
	}
	return out.String()
}

// writeKeys writes the keys of node that other lacks or has another value for.
func writeKeys(out *strings.Builder, sign string, node, other *splice.Node, syntax splice.Syntax) {
	for _, key := range lists.AppendNew(nil, node.Keys()...) {
		if splice.Equal(node.Get(key), other.Get(key)) {
			continue
		}
		label := jsondoc.String(key) + ": "
		if syntax == splice.TOML {
			label = key + " = "
		}
		fmt.Fprintf(out, "%s  %s\n", sign, showLine(label+showValue(node, key)))
	}
}

func showLine(text string) string {
	return plain.Text(strings.ReplaceAll(plain.Shorten(text, longestLine), "\n", " "))
}

// showValue shows only what is known to be harmless.
func showValue(node *splice.Node, key string) string {
	value := node.Get(key)
	switch {
	case key == "args" && value.IsArray() && !node.Get("command").IsArray():
		return splice.List(showArgs(node))
	case key == "command" && value.IsArray():
		command, _ := entry.CommandIn(node)
		return splice.List(append([]string{showCommand(command)}, showArgs(node)...))
	case key == "command" && value.IsString():
		return jsondoc.String(showCommand(value.Text()))
	case (key == "type" || key == clients.BearerKey) && value.IsString():
		return jsondoc.String(value.Text())
	case strings.HasSuffix(strings.ToLower(key), "url") && value.IsString():
		return jsondoc.String(showURL(value.Text()))
	case key == "cwd" || key == "envFile":
		return jsondoc.String(showOrdinary(value.Text()))
	case value.IsArray() && (strings.HasSuffix(strings.ToLower(key), "tools") || key == clients.ForwardKey):
		return splice.List(value.Strings())
	case value.IsTable():
		var members []string
		for _, name := range value.Keys() {
			members = append(members, jsondoc.String(name)+": "+jsondoc.String(secret.Value(value.Get(name).Text())))
		}
		return "{" + strings.Join(members, ", ") + "}"
	case !value.IsString() && (value.Text() == "true" || value.Text() == "false" || value.Text() == "null"):
		return value.Text()
	}
	return jsondoc.String(secret.Mask)
}

// showArgs shows the arguments of an entry: our proxy's, if it runs that, and then the server's own command line.
func showArgs(node *splice.Node) []string {
	command, args := entry.CommandIn(node)
	env := node.Get("env")
	if node.Get("command").IsArray() {
		env = node.Get(clients.ListEnvKey)
	}
	proxy, _ := entry.ProxyIn(node)
	if proxy == nil {
		return showArguments(command, args, env)
	}
	shown := args[:len(args)-len(proxy.Command)]
	for at, arg := range shown {
		if proxy.URL != "" && strings.HasSuffix(arg, proxy.URL) {
			shown[at] = strings.TrimSuffix(arg, proxy.URL) + showURL(proxy.URL)
		}
	}
	if len(proxy.Command) == 0 {
		return shown
	}
	return slices.Concat(shown, []string{showCommand(proxy.Command[0])}, showArguments(proxy.Command[0], proxy.Command[1:], env))
}

// Text shows the lines that differ, with no line around them.
func Text(before, after []byte) string {
	diff, err := udiff.ToUnifiedDiff("", "", string(before), udiff.Lines(string(before), string(after)), 0)
	if err != nil {
		return ""
	}
	var out strings.Builder
	for _, hunk := range diff.Hunks {
		fmt.Fprintf(&out, "@@ line %d @@\n", max(hunk.FromLine, 1))
		for _, line := range hunk.Lines {
			if sign := map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+"}[line.Kind]; sign != "" {
				out.WriteString(sign + showLine(secret.Masker{}.Text(strings.TrimRight(line.Content, "\r\n"))) + "\n")
			}
		}
	}
	return out.String()
}
