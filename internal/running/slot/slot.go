// Package slot keeps the record by which a running proxy shows in `status`.
//
// One file holds a slot for each proxy. A proxy owns a slot by a lock that the system drops when the process ends,
// however it ends. So a dead proxy is never taken for a live one, and its slot goes to the next that starts.
//
// On Unix the package needs only syscall, so a proxy can use it before the rest of the program has been initialised.
package slot

import "syscall"

const (
	fileName = "/running"
	// size is the room of one record, in bytes, and MaxDetails the part of it that Record.Details may take.
	size       = 16 << 10
	MaxDetails = 12 << 10
	// maxField is the length at which any other field is cut.
	maxField = 1 << 10
	// maxSlots is how many proxies can be shown. Further ones run without a record.
	maxSlots = 4096
	// The locks are on bytes beyond the last slot, since on Windows a lock keeps readers out.
	// The owner takes the second once it has written over the record of the owner before.
	ownedLocks     = maxSlots * size
	publishedLocks = ownedLocks + maxSlots
)

// A Record describes a proxy.
type Record struct {
	// Client is the name that the client gave in its handshake, Server the proxy's own name and Dir its working folder.
	Client, Server, Dir string
	// Details is "" for a proxy that has had nothing to do.
	Details string
	// PID and Started, in seconds of Unix time, are set by Publish.
	PID, Started int64
	// Elsewhere is set by Read for a proxy in another container or on another host, whose PID means nothing here.
	Elsewhere bool
}

// own is the slot of this process.
var own struct {
	tried, held, published bool
	file                   file
	index, started         int64
}

// Publish writes this process's record, and takes a slot for it the first time. It must not be called concurrently.
// It reports no error, since a proxy serves as well without a record.
func Publish(stateDir string, record Record) {
	if !own.tried && stateDir != "" {
		own.tried = true
		own.held = claim(stateDir)
	}
	if !own.held {
		return
	}
	record.PID, record.Started = int64(syscall.Getpid()), own.started
	if own.file.writeAt(record.encode(), own.index*size) && !own.published {
		own.published = own.file.lock(publishedLocks+own.index) == nil
	}
}

func claim(stateDir string) bool {
	var now syscall.Timeval
	_ = syscall.Gettimeofday(&now)
	own.started, _ = now.Unix()
	var err error
	own.file, err = create(stateDir)
	if err != nil {
		return false
	}
	for own.index = range int64(maxSlots) {
		if err := own.file.lock(ownedLocks + own.index); !isTaken(err) {
			return err == nil
		}
	}
	return false
}

// Read returns the records of the proxies that are running. A proxy must not call it: on Unix that would drop its locks.
func Read(stateDir string) []Record {
	f, err := open(stateDir)
	if err != nil {
		return nil
	}
	defer f.close()
	var records []Record
	data := make([]byte, size)
	for index := int64(0); index < maxSlots && f.readAt(data[:1], index*size) > 0; index++ {
		holder, held := f.holder(publishedLocks + index)
		if !held {
			continue
		}
		if record, ok := decode(readSettled(f, data, index*size)); ok {
			record.Elsewhere = holder == foreignHolder
			if holder > 0 {
				record.PID = holder
			}
			records = append(records, record)
		}
	}
	return records
}

// These stand for the id of a lock's holder when the system does not tell it, and when it is no process of this system.
const unknownHolder, foreignHolder = 0, -1

// readSettled reads until it gets the same twice, since a read can see half of a write.
func readSettled(f file, buffer []byte, offset int64) (text string) {
	for range 10 {
		before := text
		text = string(buffer[:f.readAt(buffer, offset)])
		if text == before {
			break
		}
	}
	return text
}

// encode gives the two numbers and then the texts, each after its length. A number takes eight bytes.
func (r Record) encode() []byte {
	data := appendNumber(appendNumber(make([]byte, 0, 256), r.PID), r.Started)
	for _, text := range []string{cut(r.Client, maxField), cut(r.Server, maxField), cut(r.Dir, maxField), cut(r.Details, MaxDetails)} {
		data = append(appendNumber(data, int64(len(text))), text...)
	}
	return data
}

func decode(data string) (r Record, ok bool) {
	r.PID, data = cutNumber(data)
	r.Started, data = cutNumber(data)
	for _, text := range []*string{&r.Client, &r.Server, &r.Dir, &r.Details} {
		var length int64
		length, data = cutNumber(data)
		if length < 0 || length > int64(len(data)) {
			return r, false
		}
		*text, data = data[:length], data[length:]
	}
	return r, true
}

func cut(text string, limit int) string { return text[:min(len(text), limit)] }

func appendNumber(data []byte, number int64) []byte {
	for shift := 56; shift >= 0; shift -= 8 {
		data = append(data, byte(number>>shift))
	}
	return data
}

// cutNumber returns -1 if data is too short.
func cutNumber(data string) (number int64, rest string) {
	if len(data) < 8 {
		return -1, ""
	}
	for at := range 8 {
		number = number<<8 | int64(data[at])
	}
	return number, data[8:]
}
