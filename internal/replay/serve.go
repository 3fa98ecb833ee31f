//go:build darwin || (linux && (amd64 || arm64))

package replay

import (
	"os"
	"strconv"
	"syscall"
	"time"

	"mcpbudget/internal/running/slot"
)

const (
	// maxLine and maxAnswered bound what is held for the proxy. At either, it takes over.
	maxLine     = 16 << 10
	maxAnswered = 4096
	// writeTimeout is how long an answer waits for a client that is not reading, before the proxy takes over.
	writeTimeout = 250 * time.Millisecond
)

// These are not locals, since the heap and a grown stack would each cost more pages. A short answer goes out in one write.
var (
	input  [maxLine]byte
	output [512]byte
)

func init() {
	if len(os.Args) < 2 || os.Args[1] != "proxy" || !isStream(syscall.Stdin) || !isStream(syscall.Stdout) {
		return
	}
	home, _ := syscall.Getenv("HOME")
	dir := workingFolder()
	binary, _ := appendStamp(make([]byte, 0, 64), executable(), Content)
	if home == "" || dir == "" || len(binary) == 0 {
		return
	}
	start.Launch = newLaunch(home+folderInHome, asText(binary), dir, os.Args[1:], syscall.Environ())
	if r := start.Launch.Load(); r != nil && syscall.SetNonblock(syscall.Stdout, true) == nil {
		defer exitOnSignals()()
		serve(r)
	}
}

// isStream reports whether a descriptor is a pipe or a socket, as it is under a client.
func isStream(descriptor int) bool {
	var info syscall.Stat_t
	err := syscall.Fstat(descriptor, &info)
	return err == nil && (info.Mode&syscall.S_IFMT == syscall.S_IFIFO || info.Mode&syscall.S_IFMT == syscall.S_IFSOCK)
}

// serve returns when the proxy has to take over. If the input ends before that, so does the process.
func serve(r *Recording) {
	held := 0
	for held < len(input) {
		count, err := os.Stdin.Read(input[held:])
		if err != nil && held == 0 {
			syscall.Exit(0)
		}
		held += count
		rest, ok := answerLines(r, asText(input[:held]))
		held = copy(input[:], rest)
		if !ok || err != nil {
			break
		}
	}
	start.Unread = string(input[:held])
}

// answerLines returns the text from the first line that it has not answered. ok is true if that is only incomplete.
func answerLines(r *Recording, text string) (rest string, ok bool) {
	for start.Unsent == "" {
		line, after, whole := cut(text, '\n')
		if !whole {
			return text, true
		}
		first := len(start.Answered) == 0
		x, id := r.Find(line, first)
		if x == nil || len(start.Answered) == maxAnswered || !r.Files.unchanged(Watched) {
			break
		}
		if first {
			slot.Publish(r.StateDir, slot.Record{Client: r.Client, Server: r.Server, Dir: r.Dir})
		}
		start.Answered, text = append(start.Answered, Answered{x, string([]byte(id))}), after
		if len(x.Answer.Before)+len(id)+len(x.Answer.After) <= len(output) {
			write(asText(append(append(append(output[:0], x.Answer.Before...), id...), x.Answer.After...)))
		} else {
			write(x.Answer.Before + id)
			write(x.Answer.After)
		}
	}
	return text, false
}

// write adds to start.Unsent whatever the client does not take in time.
func write(text string) {
	if start.Unsent == "" && text != "" {
		count, _ := os.Stdout.WriteString(text)
		text = text[count:]
		if text != "" {
			text = text[writeWaiting(text):]
		}
	}
	start.Unsent += string([]byte(text)) // The text may lie in output.
}

// writeWaiting has the runtime poll a copy of the descriptor, since the proxy will have it poll the original.
func writeWaiting(text string) (count int) {
	descriptor, err := syscall.Dup(syscall.Stdout)
	if err != nil {
		return 0
	}
	out := os.NewFile(uintptr(descriptor), "stdout")
	defer out.Close()
	_ = out.SetWriteDeadline(time.Now().Add(writeTimeout))
	count, _ = out.WriteString(text)
	return count
}

// appendStamp appends a text that changes when the file does, or nothing if there is none. It also returns the time of the last change.
func appendStamp(text []byte, path string, check Check) ([]byte, time.Time) {
	var info syscall.Stat_t
	switch {
	case !stat(path, &info):
		return text, time.Time{}
	case check == Presence:
		return append(text, '+'), time.Time{}
	}
	written, changed := times(&info)
	for _, number := range [...]uint64{info.Ino, uint64(info.Size), uint64(written), uint64(changed)} {
		text = append(strconv.AppendUint(text, number, 36), ' ')
	}
	return text, time.Unix(0, changed)
}

// readFile returns nil unless it has read the whole file.
func readFile(path string) []byte {
	descriptor, err := syscall.Open(path, syscall.O_RDONLY|syscall.O_CLOEXEC|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(descriptor)
	var info syscall.Stat_t
	if syscall.Fstat(descriptor, &info) != nil || info.Size > MaxBytes {
		return nil
	}
	data := make([]byte, info.Size)
	if count, _ := syscall.Read(descriptor, data); count != len(data) {
		return nil
	}
	return data
}

// endSignals are those at which a proxy that has started nothing simply ends, with status 0.
var endSignals = [...]syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE}
