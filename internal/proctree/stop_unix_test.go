//go:build unix

package proctree

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"testing"
	"time"
)

// playDetacher starts a daemon, and then a child with a session of its own that keeps our stderr. It prints their ids.
func playDetacher() {
	for _, stderr := range []io.Writer{nil, os.Stderr} {
		child := roleCommand("leaf")
		child.Stderr, child.SysProcAttr = stderr, &syscall.SysProcAttr{Setsid: true}
		_ = child.Start()
		fmt.Println(child.Process.Pid)
	}
	time.Sleep(time.Minute)
}

func TestOnlyADetachedProcessOutlivesTheServer(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*Tree){
		"a stop":            func(tree *Tree) { tree.Stop(Hurried()) },
		"the owner's death": func(tree *Tree) { tree.handle.orders.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			tree := mustStart(t, roleSpec("detacher"), nil)
			var daemon, holder int
			if _, err := fmt.Fscan(tree.Stdout, &daemon, &holder); err != nil {
				t.Fatal(err)
			}
			end(tree)
			<-tree.Exited()
			if !isLive(daemon) {
				t.Fatal("the daemon was ended")
			}
			_ = syscall.Kill(daemon, syscall.SIGKILL)
			if isLive(holder) {
				t.Error("the child that holds a pipe lives on")
			}
		})
	}
}

func TestAChildInTheServersSessionEndsWithoutPipes(t *testing.T) {
	t.Parallel()
	tree := mustStart(t, script("sleep 60 </dev/null >/dev/null 2>&1 & echo; read line"), nil)
	_, _ = tree.Stdout.Read(make([]byte, 1))
	pids := tree.Processes()
	tree.Stop(Patient(time.Minute))
	if len(pids) != 2 || slices.ContainsFunc(pids, isLive) || tree.Forced() {
		t.Errorf("of %v some live on, or were forced: %v", pids, tree.Forced())
	}
}

func TestServerGetsTheClientsSignalAndTimeToSave(t *testing.T) {
	t.Parallel()
	// The saving is done by a child, which a signal to the whole tree would end.
	const server = `for name in INT TERM; do trap "sleep 0.3 && echo saved at $name; exit" $name; done
		echo ready; while :; do sleep 0.01; done`
	for want, pace := range map[string]Pace{"saved at INT\n": Interrupted(time.Minute), "saved at TERM\n": Terminated(time.Minute)} {
		tree := mustStart(t, script(server), nil)
		output := bufio.NewReader(tree.Stdout)
		_, _ = output.ReadString('\n')
		tree.Stop(pace)
		if got, _ := io.ReadAll(output); string(got) != want || tree.Forced() {
			t.Errorf("got %q, want %q; forced: %v", got, want, tree.Forced())
		}
	}
}

func TestNoPaceGivesLessTimeThanClaudeCode(t *testing.T) {
	for _, pace := range []Pace{Hurried(), Brief()} {
		if time := pace.Force - pace.Ask; time < saveTime || saveTime.Milliseconds() < 500 {
			t.Errorf("%+v leaves %s after SIGTERM", pace, time)
		}
	}
}
