package upstream

import (
	"context"
	"errors"
	"time"

	"mcpbudget/internal/launch"
	"mcpbudget/internal/proctree"
	"mcpbudget/internal/wire"
)

const (
	// exitPatience is how long a server that has closed its output may take to exit.
	exitPatience = time.Second
	// drainPatience is how long the output of a server that has exited is still read. A child may hold it open.
	drainPatience = 200 * time.Millisecond
)

// A stdio is the transport to a server that is our child.
type stdio struct {
	tree   *proctree.Tree
	in     *wire.Reader
	out    *wire.Writer
	stderr *stderrLog
	// drained is closed at the end of the server's output.
	drained chan struct{}
}

func startLocal(spec launch.Spec, stderr *stderrLog) (*stdio, error) {
	tree, err := proctree.Start(spec, stderr)
	if err != nil {
		return nil, err
	}
	t := &stdio{tree, wire.NewReader(tree.Stdout), wire.NewWriter(tree.Stdin), stderr, make(chan struct{})}
	go t.reap()
	return t, nil
}

// reap ends what is left of the tree once the server itself has gone, which also ends its output.
func (t *stdio) reap() {
	<-t.tree.Exited()
	t.stderr.flush()
	select {
	case <-t.drained:
	case <-time.After(drainPatience):
		t.tree.Stop(true)
	}
}

func (t *stdio) send(_ context.Context, message wire.Message) error {
	t.out.Send(message)
	return nil
}

func (t *stdio) receive() (wire.Message, error) {
	message, err := t.in.Read()
	if _, bad := errors.AsType[*wire.BadMessage](err); err == nil || bad {
		return message, err
	}
	close(t.drained)
	select {
	case <-t.tree.Exited():
		err = errors.New("the server ended with " + t.tree.Status())
	case <-time.After(exitPatience):
		err = errors.New("the server closed its output")
	}
	return wire.Message{}, t.stderr.explain(err)
}

// close leaves the tree to Session.Close, which knows how much time there is.
func (t *stdio) close() { t.out.Close() }
