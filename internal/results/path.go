package results

import (
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

const (
	maxPath = 1000
	// maxSelection bounds what a path may build, since each [a,a] in it doubles its input.
	maxSelection = 1 << 30
	pathExamples = `Examples: items.0.name, items.#.name, items.# (count), items.#(state=="open")#.id, items.#.size|@sum; at a top-level array, 0.name or #.name`
)

// modifiers are those of gjson that cannot make much of little. totals are ours, and come last in a path.
var (
	modifiers = []string{"this", "keys", "values", "flatten", "reverse", "join", "fromstr", "ugly", "dig"}
	totals    = []string{"sum", "min", "max"}
)

// at returns what a gjson path selects: a string as its text, and any other value as it is written.
func (d document) at(path string) (string, error) {
	if !d.isJSON() {
		return "", errors.New("path needs JSON, and this result is text: use find, or read it by offset")
	}
	root := d.value()
	// Values in a row are one array already, so gjson's own prefix for them is not needed.
	path = strings.TrimPrefix(strings.TrimPrefix(path, "$"), "..")
	path, total := cutTotal(strings.TrimPrefix(path, "."))
	if err := checkPath(path, len(root)); err != nil {
		return "", err
	}
	selected := gjson.Parse(root)
	if path != "" {
		selected = gjson.Get(root, path)
	}
	switch {
	case !selected.Exists():
		return "", explainMiss(root, path, "selects nothing")
	case selected.Raw == "[]" && strings.Contains(path, "#"):
		return "[]\n" + explainMiss(root, path, "selects no item").Error(), nil
	case total != "":
		return totalOf(selected, total)
	case selected.Type == gjson.String:
		return selected.Str, nil
	}
	return selected.Raw, nil
}

func cutTotal(path string) (rest, total string) {
	for _, name := range totals {
		if rest, found := strings.CutSuffix(path, "@"+name); found {
			return strings.TrimRight(rest, "|."), name
		}
	}
	return path, ""
}

func checkPath(path string, size int) error {
	if len(path) > maxPath {
		return fmt.Errorf("a path may have %d characters", maxPath)
	}
	growth := 1.0
	for _, use := range regexp.MustCompile(`@(\w+)`).FindAllStringSubmatch(path, -1) {
		// Any other word is a key, or part of a value in a filter.
		if gjson.ModifierExists(use[1], nil) && !slices.Contains(modifiers, use[1]) {
			return fmt.Errorf("@%s is not available: use @%s", use[1], strings.Join(slices.Concat(modifiers, totals), ", @"))
		}
		if use[1] == "dig" {
			growth *= 8
		}
	}
	for _, list := range strings.FieldsFunc(path, func(r rune) bool { return r == '[' || r == '{' }) {
		growth *= float64(strings.Count(list, ",") + 1)
	}
	if growth*float64(size) > maxSelection {
		return errors.New("this path could build too large a value: select fewer fields at once")
	}
	return nil
}

// explainMiss shows the longest start of a path that does select something, so that the model can mend the rest.
func explainMiss(root, path, problem string) error {
	where, found := "The result", root
	for end, tries := len(path), 0; tries < 8; tries++ {
		end = strings.LastIndexAny(path[:end], ".|")
		if end <= 0 {
			break
		}
		start := strings.TrimSuffix(path[:end], ".#")
		if selected := gjson.Get(root, start); selected.Exists() && selected.Raw != "[]" && start != "#" {
			where, found = quote(start), selected.Raw
			break
		}
	}
	return fmt.Errorf("path %s %s. %s is %s.\n%s", quote(path), problem, where, shapeOf(found), pathExamples)
}

// shapeOf names a value's type, with the keys of an object or of an array's first item.
func shapeOf(raw string) string {
	switch {
	case isArray(raw) && holdsRecords(raw):
		return fmt.Sprintf("an array of %d, whose first item is %s", countChildren(raw), shapeOf(gjson.Get(raw, "0").Raw))
	case isArray(raw):
		return fmt.Sprintf("an array of %d", countChildren(raw))
	case isObject(raw):
		var keys []string
		for index, c := range children(raw) {
			if index == 100 {
				break
			}
			keys = append(keys, strings.Trim(c.key, `"`))
		}
		return "an object with the keys " + clip(strings.Join(keys, " "), 150)
	}
	return clip(raw, 20)
}

// totalOf also counts numbers in strings, as databases send them, and leaves out nulls.
func totalOf(array gjson.Result, total string) (string, error) {
	// This many bits keep 40 digits before the point and 30 after it.
	const precision = 256
	var sum, extreme *big.Float
	var spelling string
	if !array.IsArray() {
		return "", fmt.Errorf("@%s needs an array of numbers, such as items.#.size|@%s, and got %s", total, total, shapeOf(array.Raw))
	}
	sum = new(big.Float).SetPrec(precision)
	for index, item := range children(array.Raw) {
		if item.value == "null" {
			continue
		}
		number, _, err := big.ParseFloat(strings.Trim(item.value[:min(len(item.value), precision)], `"`), 10, precision, big.ToNearestEven)
		if err != nil || len(item.value) > precision || number.IsInf() || max(number.MantExp(nil), -number.MantExp(nil)) > 4096 {
			return "", fmt.Errorf("@%s needs numbers, and item %d is %s", total, index, shapeOf(item.value))
		}
		sum.Add(sum, number)
		if extreme == nil || (total == "max" && number.Cmp(extreme) > 0) || (total == "min" && number.Cmp(extreme) < 0) {
			extreme, spelling = number, item.value
		}
	}
	switch {
	case total == "sum":
		return strings.TrimSuffix(strings.TrimRight(sum.Text('f', 30), "0"), "."), nil
	case extreme == nil:
		return "null", nil
	}
	return spelling, nil
}
