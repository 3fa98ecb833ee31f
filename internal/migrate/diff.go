package migrate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/plain"
	"mcpbudget/internal/secret"
	"mcpbudget/internal/splice"
)

// longestDiffLine is in characters.
const longestDiffLine = 2000

func diffHeader(f *file, after []byte) string {
	from, to := plain.Line(f.path), plain.Line(f.path)
	if f.before == nil {
		from = "/dev/null"
	}
	if after == nil {
		to = "/dev/null"
	}
	return "--- " + from + "\n+++ " + to + "\n"
}

// diffEntries shows the keys that differ in each edited entry, one to a line.
// It is written from parsed values, so that no comment and no other part of the file can reach it.
func diffEntries(f *file, before, after *splice.Node) string {
	var out strings.Builder
	f.changed = map[string]bool{}
	for _, keys := range f.entries {
		old, now := before.Get(keys...), after.Get(keys...)
		if splice.Equal(old, now) {
			continue
		}
		f.changed[joinKeys(keys...)] = true
		fmt.Fprintf(&out, "@@ %s @@\n", plain.Line(strings.Join(keys, " > ")))
		writeKeys(&out, "-", old, now, f.syntax)
		writeKeys(&out, "+", now, old, f.syntax)
	}
	return out.String()
}

// writeKeys writes the keys of entry that other lacks or has another value for.
func writeKeys(out *strings.Builder, sign string, entry, other *splice.Node, syntax splice.Syntax) {
	for _, key := range appendNew(nil, entry.Keys()...) {
		if splice.Equal(entry.Get(key), other.Get(key)) {
			continue
		}
		label := jsondoc.String(key) + ": "
		if syntax == splice.TOML {
			label = key + " = "
		}
		fmt.Fprintf(out, "%s  %s\n", sign, diffLine(label+showValue(entry, key)))
	}
}

func diffLine(text string) string {
	return plain.Text(strings.ReplaceAll(plain.Shorten(text, longestDiffLine), "\n", " "))
}

// showValue shows only what is known to be harmless.
func showValue(entry *splice.Node, key string) string {
	value := entry.Get(key)
	switch {
	case key == "args" && value.IsArray():
		return jsonList(showArgs(entry))
	case key == "command" && value.IsString():
		return jsondoc.String(showCommand(value.Text()))
	case (key == "type" || key == bearerKey) && value.IsString():
		return jsondoc.String(value.Text())
	case strings.HasSuffix(strings.ToLower(key), "url") && value.IsString():
		return jsondoc.String(showURL(value.Text()))
	case key == "cwd" || key == "envFile":
		return jsondoc.String(showOrdinary(value.Text()))
	case value.IsArray() && (strings.HasSuffix(strings.ToLower(key), "tools") || key == "env_vars"):
		return jsonList(value.Strings())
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
func showArgs(entry *splice.Node) []string {
	args := entry.Get("args").Strings()
	proxy, _ := proxyIn(entry)
	if proxy == nil {
		return showArguments(entry.Get("command").Text(), args, entry.Get("env"))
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
	return slices.Concat(shown, []string{showCommand(proxy.Command[0])}, showArguments(proxy.Command[0], proxy.Command[1:], entry.Get("env")))
}

// diffText shows the lines that differ, with no line around them.
func diffText(before, after []byte, masker secret.Masker) string {
	diff, err := udiff.ToUnifiedDiff("", "", string(before), udiff.Lines(string(before), string(after)), 0)
	if err != nil {
		return ""
	}
	var out strings.Builder
	for _, hunk := range diff.Hunks {
		fmt.Fprintf(&out, "@@ line %d @@\n", max(hunk.FromLine, 1))
		for _, line := range hunk.Lines {
			if sign := map[udiff.OpKind]string{udiff.Delete: "-", udiff.Insert: "+"}[line.Kind]; sign != "" {
				out.WriteString(sign + diffLine(masker.Text(strings.TrimRight(line.Content, "\r\n"))) + "\n")
			}
		}
	}
	return out.String()
}
