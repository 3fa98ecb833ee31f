// Resultbench scores result limits on recorded tool results, and counts with the real tokenizer.
//
//	go run ./testdata/resultbench [-limit 1000] [-v] DIR
//
// DIR holds a file {"result": ...} for each result, and questions.jsonl. Each line of that names a "file". A look-up also has
// the "key" to find and the "evidence" that the first answer must hold.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"mcpbudget/internal/results"
	"mcpbudget/internal/wire"
	"mcpbudget/tokencount"
)

var (
	limit   = flag.Int("limit", 1000, "the limit in tokens")
	verbose = flag.Bool("v", false, "print the previews and answers")

	idPattern = regexp.MustCompile(`read_result id=(\w+)`)
)

func main() {
	flag.Parse()
	if err := run(flag.Arg(0)); err != nil {
		log.Fatal(err)
	}
}

func run(dir string) error {
	questions, readErr := os.ReadFile(filepath.Join(dir, "questions.jsonl"))
	counter, counterErr := tokencount.New(tokencount.O200k)
	if err := errors.Join(readErr, counterErr); err != nil {
		return err
	}
	store := results.NewStore(os.TempDir())
	defer store.Close()
	var wholes, previews, answers []int
	answered := 0
	for line := range strings.Lines(string(questions)) {
		question := gjson.Parse(line)
		file, key := question.Get("file").Str, question.Get("key").Str
		recorded, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil {
			return err
		}
		whole := gjson.GetBytes(recorded, "result")
		limited, err := store.Limit(whole.Raw, *limit, "read_result")
		if err != nil {
			return err
		}
		if key == "" || limited == whole.Raw {
			continue
		}
		preview := gjson.Get(limited, "content.0.text").Str
		answer, err := store.Read(wire.Object("id", wire.Quote(idPattern.FindStringSubmatch(preview)[1]), "find", wire.Quote(key)))
		if err != nil {
			return err
		}
		if slices.ContainsFunc(question.Get("evidence").Array(), func(e gjson.Result) bool { return !strings.Contains(answer, e.Str) }) {
			fmt.Printf("missed: %q in %s\n", key, file)
		} else {
			answered++
		}
		wholes = append(wholes, counter.Count(whole.Get("content.0.text").Str))
		previews, answers = append(previews, counter.Count(preview)), append(answers, counter.Count(answer))
		if *verbose {
			fmt.Printf("=== %s: %d tokens\n%s\n--- find %q: %d tokens\n%s\n", file, counter.Count(preview), preview, key, counter.Count(answer), answer)
		}
	}
	if answers == nil {
		return errors.New("no look-up has a result over the limit")
	}
	fmt.Printf("%d of %d look-ups keep their evidence\n", answered, len(answers))
	fmt.Printf("tokens: result %s; preview %s; answer %s\n", spread(wholes), spread(previews), spread(answers))
	return nil
}

func spread(counts []int) string {
	slices.Sort(counts)
	last := len(counts) - 1
	return fmt.Sprintf("median %d, most %d", (counts[last/2]+counts[(last+1)/2])/2, counts[last])
}
