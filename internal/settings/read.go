package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/jsondoc"
	"mcpbudget/internal/launch"
	"mcpbudget/internal/plain"
)

const (
	maxFileBytes = 1 << 20
	maxProblems  = 20
	maxDuration  = 365 * 24 * time.Hour
)

// readFile lays the file at path, if there is one, over s.
func (s *Settings) readFile(path string) (found bool, err error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return false, nil
	case err != nil:
		return true, err
	case !info.Mode().IsRegular() || info.Size() > maxFileBytes:
		return true, fmt.Errorf("%s: settings must be an ordinary file of at most 1 MiB", path)
	}
	source, err := os.ReadFile(path)
	if err != nil {
		return true, err
	}
	return true, s.read(path, source)
}

func (s *Settings) read(path string, source []byte) error {
	doc, err := jsondoc.Parse(source)
	if syntax, ok := errors.AsType[*jsondoc.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d: not valid JSON: %s", path, syntax.Line, syntax.Problem)
	}
	if !doc.Root.Exists() {
		return nil
	}
	file := &file{path: path, doc: doc}
	value{file: file, json: doc.Root, offset: doc.Root.Index}.object(s.fileKeys())
	return errors.Join(file.problems...)
}

// A file gathers the problems in one settings file.
type file struct {
	path     string
	doc      *jsondoc.Doc
	problems []error
}

// A value is a part of a file. Its methods report what is wrong with it.
type value struct {
	file *file
	json gjson.Result
	// name is the dotted path of keys, and offset is where the last of them is written.
	name   string
	offset int
}

func (v value) place() Place { return Place{v.file.path, v.file.doc.Line(v.offset)} }

func (v value) report(problem string) {
	if len(v.file.problems) < maxProblems {
		v.file.problems = append(v.file.problems, fmt.Errorf("%s:%d: %s", v.file.path, v.place().Line, problem))
	}
}

// want never quotes the value, which may be a credential put in the wrong file.
func (v value) want(what string) {
	if v.name == "" {
		v.report("the settings must be " + what)
	} else {
		v.report(fmt.Sprintf("%q must be %s", v.name, what))
	}
}

// each visits the members of an object.
func (v value) each(visit func(name string, member value)) {
	if !v.json.IsObject() {
		v.want("an object")
	}
	for _, member := range jsondoc.Members(v.json) {
		name := plain.Shorten(member.Key.Str, 100)
		if v.name != "" {
			name = v.name + "." + name
		}
		visit(member.Key.Str, value{v.file, member.Value, name, member.Key.Index})
	}
}

// object reads an object that may have only these keys.
func (v value) object(keys []key) {
	v.each(func(name string, member value) {
		if at := slices.IndexFunc(keys, func(k key) bool { return k.name == name }); at >= 0 {
			keys[at].read(member)
		} else if len(v.file.problems) < maxProblems {
			member.report(fmt.Sprintf("unknown key %q; %s", member.name, suggest(name, keys)))
		}
	})
}

// suggest says what an unknown key may have been meant as, among keys or at another level.
func suggest(name string, keys []key) string {
	known := names(keys)
	levels := []struct {
		where string
		keys  []key
	}{
		{`under "settings"`, new(Settings).proxyKeys()},
		{"at the top level", new(Settings).fileKeys()},
		{`under "servers", inside a server's name`, new(Server).serverKeys()},
	}
	for _, level := range levels {
		if slices.Contains(names(level.keys), name) {
			return "it belongs " + level.where
		}
	}
	if nearest := plain.Nearest(name, known); nearest != "" {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return "the keys here are " + strings.Join(known, ", ")
}

func names(keys []key) []string {
	names := make([]string, len(keys))
	for at, key := range keys {
		names[at] = key.name
	}
	return names
}

func (v value) text() {
	if v.json.Type != gjson.String {
		v.want("a string")
	}
}

func (v value) boolean() (on, ok bool) {
	if !v.json.IsBool() {
		v.want("true or false")
	}
	return v.json.Bool(), v.json.IsBool()
}

// globs keeps the valid items of a bad list: a pin that is dropped would hide a tool that was meant to stay listed.
func (v value) globs() []string {
	var globs []string
	items := v.json.Array()
	for _, item := range items {
		if item.Type == gjson.String && item.Str != "" {
			globs = append(globs, item.Str)
		}
	}
	if !v.json.IsArray() || len(globs) < len(items) {
		v.want(`a list of tool names or globs, such as ["create_issue", "list_*"]`)
	}
	return globs
}

// duration reads a number of units, or a Go duration.
func (v value) duration(unit time.Duration) (time.Duration, bool) {
	if v.json.Type == gjson.Number {
		length := v.json.Num * float64(unit)
		return time.Duration(length), length >= 0 && length <= float64(maxDuration)
	}
	length, err := time.ParseDuration(v.json.Str)
	return length, err == nil && length >= 0 && length <= maxDuration
}

func idleTimeoutInto(target *time.Duration) func(value) {
	return func(v value) {
		switch timeout, ok := v.duration(time.Second); {
		case !ok:
			v.want(`a number of seconds or a duration such as "5m", up to a year; 0 means never`)
		case timeout == 0:
			*target = launch.Never
		default:
			*target = timeout
		}
	}
}

func startupTimeoutInto(target *time.Duration) func(value) {
	return func(v value) {
		if timeout, ok := v.duration(time.Millisecond); ok && timeout > 0 {
			*target = timeout
		} else {
			v.want(`a number of milliseconds above 0, or a duration such as "45s"`)
		}
	}
}

func budgetInto(target *Budget) func(value) {
	return func(v value) {
		if target.Set(v.json.String()) != nil {
			v.want(wantBudget)
		}
	}
}

func tokensInto(target *int, least int) func(value) {
	return func(v value) {
		if tokens, ok := wholeNumber(v.json.Raw, least); ok {
			*target = tokens
		} else {
			v.want(fmt.Sprintf("a whole number of tokens from %d to %s", least, plain.Number(maxTokens)))
		}
	}
}

func modeInto(target *launch.Mode) func(value) {
	return choiceInto((*string)(target), launch.Modes()...)
}

func choiceInto(target *string, choices ...string) func(value) {
	return func(v value) {
		if slices.Contains(choices, v.json.Str) {
			*target = v.json.Str
		} else {
			v.want(`one of "` + strings.Join(choices, `", "`) + `"`)
		}
	}
}
