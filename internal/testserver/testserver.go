// Package testserver turns a test binary into MCP servers that misbehave on request. Only tests import it.
package testserver

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/sampleserver"
)

const marker = "testserver"

// Main runs the tests with a scratch home, unless this process was launched as a server.
func Main(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != marker {
		sampleserver.RunTests(m.Run)
		return
	}
	o := options{}
	for _, arg := range os.Args[2:] {
		name, value, _ := strings.Cut(arg, "=")
		o[name] = value
	}
	o.record("start", strconv.Itoa(os.Getpid()))
	switch {
	case o.has("child"):
		time.Sleep(3 * time.Minute)
	case o.has("state"):
		serveShifting(o)
	case o.has("ledger"):
		serveLedger(o)
	case o.has("sdk"):
		serveSDK(o)
	default:
		serveRaw(o)
	}
}

// options are a server's NAME=VALUE arguments; see serveRaw, serveSDK, serveLedger and State.
type options map[string]string

func (o options) has(name string) bool {
	_, ok := o[name]
	return ok
}

func (o options) record(event, detail string) {
	if file, err := os.OpenFile(o["log"], os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(file, event, detail)
		file.Close()
	}
}

// A Server is a launch, and the record of what its processes did.
type Server struct {
	launch.Spec
	log string
}

// New returns a server with the given options.
func New(t testing.TB, options ...string) *Server {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	log := filepath.Join(dir, "log")
	args := append([]string{marker, "log=" + log}, options...)
	return &Server{launch.Spec{Command: self, Args: args, Env: os.Environ(), Dir: dir}, log}
}

// Events returns the details of each event of a kind: "start" with a process id, or a method with its params.
func (s *Server) Events(event string) []string {
	text, _ := os.ReadFile(s.log)
	var details []string
	for line := range strings.Lines(string(text)) {
		if detail, ok := strings.CutPrefix(line, event+" "); ok {
			details = append(details, strings.TrimSpace(detail))
		}
	}
	return details
}

// Starts counts the processes that have been launched, children included.
func (s *Server) Starts() int { return len(s.Events("start")) }

// Running counts those that still exist.
func (s *Server) Running() (count int) {
	for _, text := range s.Events("start") {
		if pid, _ := strconv.Atoi(text); exists(int32(pid)) {
			count++
		}
	}
	return count
}

// Eventually waits for a condition, far longer than it should take.
func Eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func exists(pid int32) bool {
	found, _ := process.PidExists(pid)
	return found
}
