// Command bench measures stdio MCP proxies and auditors side by side. See docs/performance.md.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const usage = `usage: bench MEASURE [flags] LABEL=SUBJECT...

  start  each SUBJECT is a config: launch all its entries, time them to tools/list, and read their CPU time and idle memory
  call   each SUBJECT is a config with one entry: time a tools/call
  run    each SUBJECT is a command to time, or a config whose servers are started and listed
  once   like run, but the config has one entry, and its time ends with the answer to a tools/call
  serve  be a server with one tool, echo {bytes}, for a proxy under test to wrap
  relay  copy bytes to and from the command that follows, which is the least that a proxy can do

A config is JSON with mcpServers. Subjects take turns, the first turn is not counted, and the first subject is the baseline.
`

var (
	flags     = flag.NewFlagSet("bench", flag.ExitOnError)
	rounds    = flags.Int("rounds", 11, "turns for each subject")
	calls     = flags.Int("calls", 200, "call: calls in each turn after the first, or 0 to time the first")
	gap       = flags.Duration("gap", 0, "call: the pause before each")
	tool      = flags.String("tool", "echo", "call, once: the tool's name")
	arguments = flags.String("arguments", "{}", "call, once: its arguments")
)

// A subject is one of the things compared, with what has been measured of it.
type subject struct {
	label, target string
	times, cpu    []time.Duration
	memory        memory
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 2 {
		log.Fatal(usage)
	}
	_ = flags.Parse(os.Args[2:])
	var subjects []*subject
	for _, arg := range flags.Args() {
		label, target, _ := strings.Cut(arg, "=")
		subjects = append(subjects, &subject{label: label, target: target})
	}
	var err error
	switch turn := map[string]func(*subject) error{"start": startTurn, "call": callTurn, "run": runTurn, "once": onceTurn}[os.Args[1]]; {
	case os.Args[1] == "serve":
		err = serve()
	case os.Args[1] == "relay" && flags.NArg() > 0:
		err = relay(flags.Args())
	case turn == nil || len(subjects) == 0 || *rounds < 1:
		log.Fatal(usage)
	default:
		err = compare(subjects, turn)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func compare(subjects []*subject, turn func(*subject) error) error {
	for round := range *rounds + 1 {
		for _, s := range subjects {
			if err := turn(s); err != nil {
				return fmt.Errorf("%s: %w", s.label, err)
			}
			if round == 0 {
				s.times, s.cpu = nil, nil
			}
		}
	}
	base := median(subjects[0].times)
	for _, s := range subjects {
		took := median(s.times)
		fmt.Printf("%-20s median %10.3f ms  %+10.3f ms  x%.3f", s.label, took.Seconds()*1000, (took-base).Seconds()*1000, float64(took)/float64(base))
		if s.cpu != nil {
			fmt.Printf("  CPU %.1f ms", median(s.cpu).Seconds()*1000)
		}
		fmt.Printf("  least %.3f ms", slices.Min(s.times).Seconds()*1000)
		if s.memory.rss > 0 {
			fmt.Printf("  RSS %.1f MB  PSS %.1f MB", float64(s.memory.rss)/1024, float64(s.memory.pss)/1024)
		}
		fmt.Println()
	}
	return nil
}

func median(times []time.Duration) time.Duration {
	slices.Sort(times)
	return times[len(times)/2]
}

func startTurn(s *subject) error {
	sessions, took, err := openAll(s.target)
	defer closeAll(sessions)
	if err != nil {
		return err
	}
	s.times = append(s.times, took)
	s.cpu = append(s.cpu, cpuOf(sessions))
	time.Sleep(500 * time.Millisecond)
	s.memory, err = memoryOf(sessions)
	return err
}

func callTurn(s *subject) error {
	sessions, _, err := openAll(s.target)
	defer closeAll(sessions)
	if err != nil {
		return err
	}
	params := callParams()
	// The first call starts a lazy server.
	for call := range *calls + 1 {
		time.Sleep(*gap)
		began := time.Now()
		answer, err := sessions[0].request("tools/call", params)
		if call > 0 || *calls == 0 {
			s.times = append(s.times, time.Since(began))
		}
		if err == nil {
			err = failure(answer)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func callParams() string { return fmt.Sprintf(`{"name":%q,"arguments":%s}`, *tool, *arguments) }

func onceTurn(s *subject) error {
	if strings.Contains(s.target, " ") {
		// The command does not wait for its server to end, and that must not weigh on the next subject.
		defer time.Sleep(100 * time.Millisecond)
		return runTurn(s)
	}
	began := time.Now()
	sessions, _, err := openAll(s.target)
	defer closeAll(sessions)
	if err != nil {
		return err
	}
	answer, err := sessions[0].request("tools/call", callParams())
	s.times = append(s.times, time.Since(began))
	return errors.Join(err, failure(answer))
}

func runTurn(s *subject) error {
	words := strings.Fields(s.target)
	if len(words) == 1 && strings.HasSuffix(s.target, ".json") {
		sessions, took, err := openAll(s.target)
		closeAll(sessions)
		s.times = append(s.times, took)
		return err
	}
	if len(words) == 0 {
		return errors.New("no command")
	}
	command := exec.Command(words[0], words[1:]...)
	command.Stderr = os.Stderr
	began := time.Now()
	err := command.Run()
	s.times = append(s.times, time.Since(began))
	return err
}
