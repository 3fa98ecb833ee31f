package wire

import (
	"io"
	"sync"
)

const (
	// copyLimit is the largest payload that is copied to share a write with its envelope.
	copyLimit = 32 << 10
	// backlogLimit is the number of unwritten bytes above which Throttle waits.
	backlogLimit = 16 << 20
)

// A Writer writes one message to each line, in order. Its methods may be called concurrently.
// Send never waits for the reader, so a peer that has stopped reading holds up nothing else.
type Writer struct {
	out io.Writer

	mu      sync.Mutex
	changed sync.Cond
	queue   []Message
	backlog int
	closed  bool
	done    chan struct{}
}

// NewWriter returns a Writer that must be closed.
func NewWriter(out io.Writer) *Writer {
	w := &Writer{out: out, done: make(chan struct{})}
	w.changed.L = &w.mu
	go w.run()
	return w
}

// Send queues a message. After Close or a failed write it drops the message.
func (w *Writer) Send(message Message) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.closed {
		w.queue = append(w.queue, message)
		w.backlog += message.weight()
		w.changed.Broadcast()
	}
}

// Throttle waits while much is still unwritten.
func (w *Writer) Throttle() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for w.backlog > backlogLimit && !w.closed {
		w.changed.Wait()
	}
}

// Close lets the Writer end once the queue is written. It does not wait, and does not close the output.
func (w *Writer) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.closed = true
	w.changed.Broadcast()
}

// Done is closed when the Writer has ended, through Close or a failed write.
func (w *Writer) Done() <-chan struct{} { return w.done }

func (w *Writer) run() {
	defer close(w.done)
	defer w.Close()
	var batch []Message
	var buffer []byte
	for {
		batch = w.swap(batch)
		if len(batch) == 0 {
			return
		}
		for at, message := range batch {
			var payload string
			buffer, payload = message.appendHead(buffer)
			if len(payload) > copyLimit {
				if w.write(buffer) != nil || w.writeString(payload) != nil {
					return
				}
				buffer, payload = buffer[:0], ""
			}
			buffer = append(append(buffer, payload...), "}\n"...)
			if len(buffer) > copyLimit || at == len(batch)-1 {
				if w.write(buffer) != nil {
					return
				}
				buffer = buffer[:0]
			}
		}
	}
}

func (w *Writer) write(data []byte) error {
	_, err := w.out.Write(data)
	return err
}

func (w *Writer) writeString(data string) error {
	_, err := io.WriteString(w.out, data)
	return err
}

// swap trades the batch that has been written for the next one, which is empty only at the end.
func (w *Writer) swap(written []Message) []Message {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, message := range written {
		w.backlog -= message.weight()
	}
	clear(written)
	w.changed.Broadcast()
	for len(w.queue) == 0 && !w.closed {
		w.changed.Wait()
	}
	next := w.queue
	w.queue = written[:0]
	return next
}

// weight is roughly the memory that a queued message holds.
func (m Message) weight() int { return 128 + len(m.Params) + len(m.Result) + len(m.Error) }
