package wire

import (
	"io"
	"os"
	"runtime"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// smallMessage is the size up to which a pipe bypasses the runtime. The work on a larger one may need to be preempted.
const smallMessage = 16 << 10

// Pipe returns a quicker way to read and write a file that does not block, and any other file as it is.
//
// Each system call through package os wakes the runtime's monitor thread, which takes longer than relaying a small
// message does. A call that cannot block has no need of that thread. Reads must not overlap, and nor must writes.
func Pipe(file *os.File) io.ReadWriter {
	var flags int
	connection, err := file.SyscallConn()
	if err == nil {
		_ = connection.Control(func(fd uintptr) { flags, _ = unix.FcntlInt(fd, unix.F_GETFL, 0) })
	}
	if flags&unix.O_NONBLOCK == 0 {
		return file
	}
	return &pipe{File: file, reading: newTransfer(syscall.SYS_READ, connection.Read), writing: newTransfer(syscall.SYS_WRITE, connection.Write)}
}

type pipe struct {
	*os.File
	reading, writing transfer
	// bulky is true if the last read was not small.
	bulky bool
}

// A transfer is a read or a write that waits until the file is ready. It returns 0 at any failure, and the caller
// then repeats it through package os, to get the error in its usual form.
type transfer func(data []byte) (count int)

func newTransfer(call uintptr, whenReady func(func(fd uintptr) (done bool)) error) transfer {
	var buffer []byte
	var count int
	attempt := func(fd uintptr) bool {
		n, _, errno := syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(buffer))), uintptr(len(buffer)))
		if errno == 0 {
			count = int(n)
		}
		return errno != syscall.EAGAIN
	}
	return func(data []byte) int {
		buffer, count = data, 0
		_ = whenReady(attempt)
		return count
	}
}

func (p *pipe) Read(data []byte) (count int, err error) {
	if !p.bulky {
		runtime.Gosched() // What the last message has queued is written before we look for the next.
		count = p.reading(data)
	}
	if count == 0 {
		count, err = p.File.Read(data)
	}
	p.bulky = count > smallMessage
	return count, err
}

func (p *pipe) Write(data []byte) (int, error) {
	var count int
	if len(data) <= smallMessage {
		count = p.writing(data)
	}
	if count == len(data) {
		return count, nil
	}
	rest, err := p.File.Write(data[count:])
	return count + rest, err
}
