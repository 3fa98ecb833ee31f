package upstream

import (
	"context"
	"errors"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/proctree"
	"mcpbudget/internal/wire"
)

// exitTimeout is how long the end of a server's output and the end of its process may lie apart.
const exitTimeout = time.Second

// A stdio is the transport to a server that is our child.
type stdio struct {
	tree   *proctree.Tree
	in     *wire.Reader
	out    *wire.Writer
	stderr *stderrLog
}

func startLocal(spec launch.Spec, stderr *stderrLog) (*stdio, error) {
	tree, err := proctree.Start(spec, stderr)
	if err != nil {
		return nil, err
	}
	go func() {
		<-tree.Exited()
		stderr.flush()
		// A process outside the tree may have been handed the pipe.
		_ = tree.Stdout.SetReadDeadline(time.Now().Add(exitTimeout))
	}()
	return &stdio{tree, wire.NewReader(wire.Pipe(tree.Stdout)), wire.NewWriter(wire.Pipe(tree.Stdin)), stderr}, nil
}

func (t *stdio) send(_ context.Context, message wire.Message) error {
	t.out.Send(message)
	return nil
}

func (t *stdio) receive() (wire.Message, error) {
	message, err := t.in.Read()
	if err == nil || isBadMessage(err) {
		return message, err
	}
	t.tree.Stdout.Close()
	select {
	case <-t.tree.Exited():
		err = errors.New("the server ended with " + t.tree.Status())
	case <-time.After(exitTimeout):
		err = errors.New("the server closed its output")
	}
	return wire.Message{}, t.stderr.explain(err)
}

// close leaves the tree to Session.Close, which knows how much time there is.
func (t *stdio) close() { t.out.Close() }
