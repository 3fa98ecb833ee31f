// Searchbench scores the tool search on a set of labelled queries. See docs/search.md.
//
//	go run ./testdata/searchbench [flags] QUERIES.jsonl CATALOGS...
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"time"

	"mcpbudget/internal/search"
	"mcpbudget/tokencount"
)

func main() {
	part := flag.String("part", "all", "the queries to score: all, tuning or held-out")
	misses := flag.Bool("misses", false, "print the queries of the tuning part whose first hit is wrong")
	size := flag.Int("tools", 0, "repeat the servers under new names up to this many tools, to time a large hub")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: searchbench [flags] QUERIES.jsonl CATALOGS...")
		flag.PrintDefaults()
	}
	flag.Parse()
	if flag.NArg() < 2 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(flag.Arg(0), flag.Args()[1:], *part, *size, *misses); err != nil {
		fmt.Fprintln(os.Stderr, "searchbench:", err)
		os.Exit(1)
	}
}

func run(queriesPath string, folders []string, part string, size int, misses bool) error {
	tools, err := readTools(folders, size)
	if err != nil {
		return err
	}
	queries, err := readQueries(queriesPath, part)
	if err != nil {
		return err
	}
	if len(tools) == 0 || len(queries) == 0 {
		return errors.New("nothing to score: check the paths, and that -part is all, tuning or held-out")
	}

	before, start := heapBytes(), time.Now()
	index := search.New(tools)
	took := time.Since(start)
	fmt.Printf("%d tools, indexed in %s and %.1f MB\n\n", len(tools), took.Round(time.Millisecond), float64(heapBytes()-before)/1e6)

	counter, err := tokencount.New(tokencount.O200k)
	if err != nil {
		return err
	}
	results := make([]result, len(queries))
	for i, query := range queries {
		results[i] = ask(index, query)
	}
	report(results, counter)
	if misses {
		reportMisses(results)
	}
	return nil
}

func heapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
