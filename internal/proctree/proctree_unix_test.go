//go:build unix

package proctree

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"mcpbudget/internal/launch"
)

const roleVariable = "PROCTREE_TEST_ROLE"

// TestMain lets the test binary play the processes of a tree.
func TestMain(m *testing.M) {
	switch role := os.Getenv(roleVariable); role {
	case "":
		os.Exit(m.Run())
	case "owner":
		tree, err := Start(roleSpec("server"), os.Stderr)
		if err == nil {
			_, _ = io.Copy(os.Stdout, tree.Stdout)
		}
	case "session":
		_, err := syscall.Setsid()
		fmt.Print(err)
	case "detacher":
		playDetacher()
	case "ancestors":
		fmt.Printf("%q", Ancestors()[0])
	default:
		playStubborn(role)
	}
	syscall.Exit(0)
}

// playStubborn prints its id and ignores every request to end. A server has a child in another session.
// On Linux it also leaves an orphan in a third.
func playStubborn(role string) {
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE)
	spawn := func(role string) *exec.Cmd {
		child := roleCommand(role)
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
		child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		_ = child.Start()
		return child
	}
	switch {
	case role == "launcher":
		spawn("leaf")
		return
	case role == "server" && runtime.GOOS == "linux":
		spawn("leaf")
		_ = spawn("launcher").Wait()
	case role == "server":
		spawn("leaf")
		spawn("leaf")
	}
	fmt.Println(os.Getpid())
	time.Sleep(time.Minute)
}

func roleSpec(role string) launch.Spec {
	self, _ := os.Executable()
	return launch.Spec{Command: self, Env: append(os.Environ(), roleVariable+"="+role)}
}

func roleCommand(role string) *exec.Cmd {
	spec := roleSpec(role)
	command := exec.Command(spec.Command)
	command.Env = spec.Env
	return command
}

func stubbornIDs(t *testing.T, output io.Reader) []int {
	t.Helper()
	pids := make([]int, 3)
	if _, err := fmt.Fscan(output, &pids[0], &pids[1], &pids[2]); err != nil {
		t.Fatal(err)
	}
	slices.Sort(pids)
	return pids
}

func mustStart(t *testing.T, spec launch.Spec, stderr io.Writer) *Tree {
	t.Helper()
	tree, err := Start(spec, stderr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		tree.Stop(Hurried())
		tree.Stdout.Close()
	})
	return tree
}

func script(text string) launch.Spec { return launch.Spec{Command: "sh", Args: []string{"-c", text}} }

func outputOf(t *testing.T, spec launch.Spec) string {
	t.Helper()
	output, err := io.ReadAll(mustStart(t, spec, nil).Stdout)
	if err != nil {
		t.Fatal(err)
	}
	return string(output)
}

func awaitEnd(t *testing.T, pids []int) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); slices.ContainsFunc(pids, isLive); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("some of %v are still running", pids)
		}
	}
}

func TestStopEndsAStubbornTree(t *testing.T) {
	t.Parallel()
	tree := mustStart(t, roleSpec("server"), nil)
	pids := stubbornIDs(t, tree.Stdout)
	if got := slices.Sorted(slices.Values(tree.Processes())); !slices.Equal(got, pids) {
		t.Errorf("Processes() = %v, want %v", got, pids)
	}
	if tree.Memory() < 1<<20 {
		t.Errorf("Memory() = %d", tree.Memory())
	}
	go tree.Stop(Patient(time.Minute))
	tree.Stop(Hurried())
	if slices.ContainsFunc(pids, isLive) || tree.Processes() != nil {
		t.Errorf("some of %v outlived Stop", pids)
	}
	<-tree.Exited()
	if tree.Status() != "signal: killed" || !tree.Forced() {
		t.Errorf("Status() = %q, Forced() = %v", tree.Status(), tree.Forced())
	}
}

func TestTreeEndsWithItsOwner(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		owner := roleCommand("owner")
		owner.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		output, _ := owner.StdoutPipe()
		if err := owner.Start(); err != nil {
			t.Fatal(err)
		}
		pids := stubbornIDs(t, output)
		pids = append(pids, childLister()(owner.Process.Pid)...)
		if err := syscall.Kill(-owner.Process.Pid, signal); err != nil {
			t.Fatal(err)
		}
		_ = owner.Wait()
		awaitEnd(t, pids)
	}
}

func TestServerEndsWithItsSupervisor(t *testing.T) {
	t.Parallel()
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		tree := mustStart(t, script("sleep 60 & echo; wait"), nil)
		_, _ = tree.Stdout.Read(make([]byte, 1))
		pids := tree.Processes()
		_ = tree.handle.supervisor.Process.Signal(signal)
		<-tree.Exited()
		awaitEnd(t, pids)
	}
}

func TestCrashGivesStatusAndStderrAndEndsTheRest(t *testing.T) {
	t.Parallel()
	var stderr strings.Builder
	tree := mustStart(t, script("sleep 60 & echo $!; echo last words >&2; exit 4"), &stderr)
	<-tree.Exited()
	var child int
	_, _ = fmt.Fscan(tree.Stdout, &child)
	if tree.Status() != "exit status 4" || tree.Succeeded() || stderr.String() != "last words\n" || child == 0 || isLive(child) {
		t.Errorf("status %q, stderr %q, child %d live: %v", tree.Status(), stderr.String(), child, isLive(child))
	}
}

func TestLauncherLeavesItsChildServing(t *testing.T) {
	t.Parallel()
	tree := mustStart(t, script(`exec 3<&0; (while read line; do echo $line; done; sleep 60) <&3 & echo $$`), nil)
	var launcher int
	_, _ = fmt.Fscan(tree.Stdout, &launcher)
	awaitEnd(t, []int{launcher})
	time.Sleep(Hurried().Force + readerCheckEvery)
	fmt.Fprintln(tree.Stdin, "still")
	var answer string
	if _, err := fmt.Fscan(tree.Stdout, &answer); answer != "still" {
		t.Errorf("got %q, %v", answer, err)
	}
	child := tree.Processes()
	tree.Stop(Hurried())
	if len(child) == 0 || slices.ContainsFunc(child, isLive) {
		t.Errorf("the child %v outlived Stop", child)
	}
}

func TestCleanExitEndsWhatDoesNotServe(t *testing.T) {
	t.Parallel()
	tree := mustStart(t, script("sleep 600 </dev/null & echo $!"), nil)
	var child int
	_, _ = fmt.Fscan(tree.Stdout, &child)
	awaitEnd(t, []int{child})
	<-tree.Exited()
	if !tree.Succeeded() {
		t.Errorf("Status() = %q", tree.Status())
	}
}

func TestPatientStopLetsTheServerFinish(t *testing.T) {
	t.Parallel()
	tree := mustStart(t, script(`trap "" TERM; echo ready; read line; echo saved`), nil)
	output := bufio.NewReader(tree.Stdout)
	_, _ = output.ReadString('\n')
	tree.Stop(Patient(time.Minute))
	<-tree.Exited()
	if rest, _ := io.ReadAll(output); string(rest) != "saved\n" || !tree.Succeeded() {
		t.Errorf("output %q, status %q", rest, tree.Status())
	}
}

func TestServerInheritsOnlyWhatItIsGiven(t *testing.T) {
	t.Parallel()
	env := launch.Spec{Command: "env", Env: []string{"A=old", "B=\xff\n\"", "A=new"}}
	if got, want := outputOf(t, env), "B=\xff\n\"\nA=new\n"; got != want {
		t.Errorf("environment %q, want %q", got, want)
	}
	if got := outputOf(t, launch.Spec{Command: "printf", Args: []string{"[%s]", "", "a b", "$x"}}); got != "[][a b][$x]" {
		t.Errorf("arguments %q", got)
	}
	if got := outputOf(t, script(`for fd in 3 4 5 6 7; do test -e /dev/fd/$fd && echo $fd; done`)); got != "" {
		t.Errorf("open descriptors %q", got)
	}
}

func TestServerCanStartASession(t *testing.T) {
	t.Parallel()
	if got := outputOf(t, roleSpec("session")); got != "<nil>" {
		t.Errorf("setsid: %s", got)
	}
}

func TestLookup(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"tool": "#!/bin/sh\necho found", "bare": "echo found", "lost": "#!/no/such/shell\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(filepath.Join(dir, "data"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, spec := range []launch.Spec{
		{Command: "tool", Env: []string{"PATH=/none:" + dir}},
		{Command: "tool", Env: []string{"PATH=."}, Dir: dir},
		{Command: "./tool", Dir: dir},
		{Command: "./bare", Dir: dir},
	} {
		if got := outputOf(t, spec); got != "found\n" {
			t.Errorf("%+v printed %q", spec, got)
		}
	}
	for want, spec := range map[string]launch.Spec{
		"command not found: tool":                                            {Command: "tool", Dir: dir},
		"command not found: sh":                                              {Command: "sh", Env: []string{"PATH=" + dir}},
		"command is not executable: DIR/data":                                {Command: "./data", Dir: dir},
		"working folder not found: DIR/data":                                 {Command: "sh", Dir: dir + "/data"},
		"cannot start DIR/tool: an argument holds a NUL character":           {Command: dir + "/tool", Args: []string{"\x00"}},
		"cannot start DIR/lost: the interpreter that it names was not found": {Command: dir + "/lost"},
	} {
		if _, err := Start(spec, nil); err == nil || strings.ReplaceAll(err.Error(), dir, "DIR") != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAncestorsStartWithTheParent(t *testing.T) {
	t.Parallel()
	got, err := roleCommand("ancestors").Output()
	if want := fmt.Sprintf("%q", os.Args); err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestScanFindsTheSameTree(t *testing.T) {
	t.Parallel()
	tree := mustStart(t, roleSpec("server"), nil)
	pids := stubbornIDs(t, tree.Stdout)
	got := descendantsOf(childrenIn(processTable()), tree.handle.supervisor.Process.Pid)
	slices.Sort(got)
	if !slices.Equal(got, pids) {
		t.Errorf("got %v, want %v", got, pids)
	}
}

func BenchmarkAncestors(b *testing.B) {
	for b.Loop() {
		Ancestors()
	}
}

func BenchmarkStartAndStop(b *testing.B) {
	for b.Loop() {
		tree, err := Start(launch.Spec{Command: "true"}, nil)
		if err != nil {
			b.Fatal(err)
		}
		<-tree.Exited()
		closeAll(tree.Stdin, tree.Stdout)
	}
}
