package proctree

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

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
		self, _ := os.Executable()
		child := exec.Command(self)
		child.Env, child.Stdin, child.Stdout = append(os.Environ(), roleVariable+"=echo"), os.Stdin, os.Stdout
		_ = child.Start()
	case "echo":
		_, _ = io.Copy(os.Stdout, os.Stdin)
	case "server":
		self, _ := os.Executable()
		child := exec.Command(self)
		child.Env = append(os.Environ(), roleVariable+"=leaf")
		_ = child.Start()
		fmt.Println(child.Process.Pid)
		fallthrough
	default:
		time.Sleep(time.Minute)
	}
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

func TestStopEndsTheJob(t *testing.T) {
	self, _ := os.Executable()
	tree := mustStart(t, "server", launch.Spec{Command: self})
	var child int32
	if _, err := fmt.Fscan(tree.Stdout, &child); err != nil || len(tree.Processes()) < 2 {
		t.Fatalf("%v; processes %v", err, tree.Processes())
	}
	tree.Stop(Hurried())
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline); time.Sleep(5 * time.Millisecond) {
		if exists, _ := process.PidExists(child); !exists {
			return
		}
	}
	t.Error("the child outlived Stop")
}

func TestLauncherLeavesItsChildServing(t *testing.T) {
	self, _ := os.Executable()
	tree := mustStart(t, "launcher", launch.Spec{Command: self})
	time.Sleep(time.Second)
	fmt.Fprintln(tree.Stdin, "still")
	var answer string
	if _, err := fmt.Fscan(tree.Stdout, &answer); answer != "still" {
		t.Errorf("got %q, %v", answer, err)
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
