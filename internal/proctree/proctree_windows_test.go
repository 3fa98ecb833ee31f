package proctree

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"

	"mcpbudget/internal/launch"
)

const roleVariable = "PROCTREE_TEST_ROLE"

// TestMain lets the test binary play the processes of a tree.
func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		os.Exit(m.Run())
	case "arguments":
		fmt.Printf("%q", os.Args[1:])
	case "launcher":
		spawn("echo", 0, os.Stdout)
	case "detaching launcher":
		spawn("echo", windows.DETACHED_PROCESS, os.Stdout)
	case "echo":
		_, _ = io.Copy(os.Stdout, os.Stdin)
	case "owner":
		self, _ := os.Executable()
		if tree, err := Start(launch.Spec{Command: self, Env: append(os.Environ(), roleVariable+"=detacher")}, nil); err == nil {
			_, _ = io.Copy(os.Stdout, tree.Stdout)
		}
	case "detacher": // Node's detached: true gives these flags.
		daemon := spawn("leaf", windows.DETACHED_PROCESS|windows.CREATE_NEW_PROCESS_GROUP, nil)
		fmt.Println(os.Getpid(), spawn("leaf", 0, nil), daemon)
		time.Sleep(time.Minute)
	case "quitter":
		fmt.Println(spawn("leaf", windows.DETACHED_PROCESS, nil))
	case "pipe lender":
		fmt.Println(spawn("leaf", windows.DETACHED_PROCESS, os.Stdout))
	default:
		time.Sleep(time.Minute)
	}
}

// spawn starts a child. Given an output, it also gets our input.
func spawn(role string, flags uint32, output *os.File) (pid int) {
	child := roleCommand(role)
	child.SysProcAttr = &syscall.SysProcAttr{CreationFlags: flags}
	if output != nil {
		child.Stdin, child.Stdout = os.Stdin, output
	}
	_ = child.Start()
	return child.Process.Pid
}

func roleCommand(role string) *exec.Cmd {
	self, _ := os.Executable()
	command := exec.Command(self)
	command.Env = append(os.Environ(), roleVariable+"="+role)
	return command
}

// A watched is a process whose handle is held, so that no other can take its id. It is killed when the test ends.
type watched windows.Handle

// watchNext opens the process whose id comes next in output.
func watchNext(t *testing.T, output io.Reader) watched {
	t.Helper()
	var pid uint32
	_, scanErr := fmt.Fscan(output, &pid)
	handle, err := windows.OpenProcess(windows.SYNCHRONIZE|windows.PROCESS_TERMINATE, false, pid)
	if err := errors.Join(scanErr, err); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = windows.TerminateProcess(handle, 1)
		_ = windows.CloseHandle(handle)
	})
	return watched(handle)
}

func (w watched) endsWithin(limit time.Duration) bool {
	state, _ := windows.WaitForSingleObject(windows.Handle(w), uint32(limit.Milliseconds()))
	return state == windows.WAIT_OBJECT_0
}

func mustStart(t *testing.T, role string, spec launch.Spec) *Tree {
	t.Helper()
	spec.Env = append(os.Environ(), roleVariable+"="+role)
	tree, err := Start(spec, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		tree.Stop(Hurried())
		tree.Stdout.Close()
	})
	return tree
}

func startRole(t *testing.T, role string) *Tree {
	t.Helper()
	return mustStart(t, role, launch.Spec{Command: roleCommand(role).Path})
}

// wantOnlyTheDaemonLeft reads the ids that a detacher prints, and calls end.
func wantOnlyTheDaemonLeft(t *testing.T, output io.Reader, end func()) {
	t.Helper()
	server, child, daemon := watchNext(t, output), watchNext(t, output), watchNext(t, output)
	end()
	if !server.endsWithin(30*time.Second) || !child.endsWithin(30*time.Second) {
		t.Error("the server, or the child in its console, lives on")
	}
	if daemon.endsWithin(2 * pipeCloseTimeout) {
		t.Error("the daemon was ended")
	}
}

func TestOnlyADetachedProcessOutlivesAStop(t *testing.T) {
	tree := startRole(t, "detacher")
	wantOnlyTheDaemonLeft(t, tree.Stdout, func() {
		if len(tree.Processes()) < 3 || tree.Memory() < 1<<20 {
			t.Errorf("processes %v hold %d bytes", tree.Processes(), tree.Memory())
		}
		tree.Stop(Hurried())
	})
	if !tree.Forced() {
		t.Error("the stop was not reported as forced")
	}
}

func TestOnlyADetachedProcessOutlivesTheOwner(t *testing.T) {
	owner := roleCommand("owner")
	output, _ := owner.StdoutPipe()
	if err := owner.Start(); err != nil {
		t.Fatal(err)
	}
	wantOnlyTheDaemonLeft(t, output, func() {
		_ = owner.Process.Kill()
		_ = owner.Wait()
	})
}

func TestADaemonDoesNotKeepTheTreeAlive(t *testing.T) {
	tree := startRole(t, "quitter")
	daemon := watchNext(t, tree.Stdout)
	<-tree.Exited()
	if !tree.Succeeded() || tree.Forced() || daemon.endsWithin(pipeCloseTimeout) {
		t.Errorf("status %q, forced: %v; or the daemon was ended", tree.Status(), tree.Forced())
	}
}

func TestADetachedProcessThatHoldsAPipeEnds(t *testing.T) {
	tree := startRole(t, "pipe lender")
	holder := watchNext(t, tree.Stdout)
	tree.Stop(Hurried())
	<-tree.Exited()
	if !holder.endsWithin(30 * time.Second) {
		t.Error("it lives on")
	}
}

func TestEverythingEndsWithTheSupervisor(t *testing.T) {
	tree := startRole(t, "detacher")
	all := []watched{watchNext(t, tree.Stdout), watchNext(t, tree.Stdout), watchNext(t, tree.Stdout)}
	_ = tree.handle.supervisor.Process.Kill()
	<-tree.Exited()
	if slices.ContainsFunc(all, func(w watched) bool { return !w.endsWithin(30 * time.Second) }) {
		t.Error("a process lives on")
	}
}

func TestLauncherLeavesItsChildServing(t *testing.T) {
	for _, role := range []string{"launcher", "detaching launcher"} {
		tree := startRole(t, role)
		time.Sleep(Hurried().Force + 2*pipeCloseTimeout)
		fmt.Fprintln(tree.Stdin, "still")
		var answer string
		if _, err := fmt.Fscan(tree.Stdout, &answer); answer != "still" {
			t.Errorf("%s: got %q, %v", role, answer, err)
		}
		tree.Stop(Patient(time.Minute))
		if tree.Forced() {
			t.Errorf("%s: the child did not end with its input", role)
		}
	}
}

func TestBatchFileGetsItsArgumentsAsText(t *testing.T) {
	self, _ := os.Executable()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "my launcher.cmd"), []byte(`@"`+self+`" %*`+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{"-y", "", "a b", "a&echo b", "%PATH%", `C:\a b\`, "^(x)"}
	output, _ := io.ReadAll(mustStart(t, "arguments", launch.Spec{Command: "my launcher", Args: args, Dir: dir, OwnsDir: true}).Stdout)
	if want := fmt.Sprintf("%q", args); string(output) != want {
		t.Errorf("got %s, want %s", output, want)
	}
}
