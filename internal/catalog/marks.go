package catalog

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"mcpbudget/internal/atomicfile"
	"mcpbudget/internal/upstream"
)

// What is known of a server besides its catalog is in small files of their own, which outlast a new listing.
const (
	failureSuffix  = "-failure"
	volatileSuffix = "-volatile"
)

// A Failure is why a server last could not be started or listed, or ended in the middle of a call.
type Failure struct {
	// Reason holds no secret.
	Reason    string
	At        time.Time
	needsAuth bool
}

func (f *Failure) Error() string { return f.Reason }

// Is lets errors.Is tell a server that wanted a sign-in.
func (f *Failure) Is(target error) bool { return f.needsAuth && target == upstream.ErrNeedsAuth }

// SaveFailure remembers an error of package upstream, whose text is masked. Masking can miss a secret, so it is sealed too.
func (e Entry) SaveFailure(err error) {
	var body encoder
	body.text(err.Error())
	body.number(uint64(time.Now().UnixNano()))
	body.flag(errors.Is(err, upstream.ErrNeedsAuth))
	e.mark(failureSuffix, sealer(e.key).Seal(nil, nil, body, nil))
}

// Failure returns the last failure, or nil if the server has been listed since.
func (e Entry) Failure() *Failure {
	sealed, ok := e.marked(failureSuffix)
	if !ok {
		return nil
	}
	plain, err := sealer(e.key).Open(nil, nil, sealed, nil)
	if err != nil {
		return nil
	}
	body := decoder{rest: plain}
	return &Failure{Reason: body.text(), At: time.Unix(0, int64(body.number())), needsAuth: body.flag()}
}

// ForgetFailure is for when the cause is gone.
func (e Entry) ForgetFailure() {
	if e.folder != "" {
		_ = os.Remove(e.markPath(failureSuffix))
	}
}

// MarkVolatile records that the server's instructions can differ from one start to the next.
func (e Entry) MarkVolatile() { e.mark(volatileSuffix, nil) }

// Volatile reports whether MarkVolatile has been called for the entry.
func (e Entry) Volatile() bool {
	_, ok := e.marked(volatileSuffix)
	return ok
}

// mark ignores errors: the next start of the server finds out the same again.
func (e Entry) mark(suffix string, content []byte) {
	if e.folder != "" {
		e.prune()
		_ = atomicfile.Private(e.markPath(suffix), content)
	}
}

func (e Entry) marked(suffix string) (content []byte, ok bool) {
	if e.folder == "" {
		return nil, false
	}
	content, err := os.ReadFile(e.markPath(suffix))
	return content, err == nil
}

func (e Entry) markPath(suffix string) string {
	return filepath.Join(e.folder, shortName(e.key)+suffix)
}
