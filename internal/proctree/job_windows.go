package proctree

import (
	"cmp"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/windows"
)

// maxListed bounds the processes that are listed for a job or a console.
const maxListed = 1024

// A job is a job object. It holds a process and all its descendants, but for those that ask to break away.
// Until it is released, Windows ends them when its last handle closes.
type job windows.Handle

func newJob() (job, error) {
	inheritable := &windows.SecurityAttributes{Length: uint32(unsafe.Sizeof(windows.SecurityAttributes{})), InheritHandle: 1}
	handle, err := windows.CreateJobObject(inheritable, nil)
	if err != nil {
		return 0, err
	}
	j := job(handle)
	if err := j.limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE); err != nil {
		j.close()
		return 0, err
	}
	return j, nil
}

// release lets the processes that are left outlive the job's handles.
func (j job) release() { _ = j.limit(0) }

func (j job) limit(flags uint32) error {
	limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	var pin runtime.Pinner
	pin.Pin(limits)
	defer pin.Unpin()
	limits.BasicLimitInformation.LimitFlags = flags | windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	_, err := windows.SetInformationJobObject(windows.Handle(j), windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	return err
}

func (j job) add(process *os.Process) error {
	var assignErr error
	err := process.WithHandle(func(handle uintptr) {
		assignErr = windows.AssignProcessToJobObject(windows.Handle(j), windows.Handle(handle))
	})
	return cmp.Or(err, assignErr)
}

func (j job) processes() []int {
	list := new(struct { // JOBOBJECT_BASIC_PROCESS_ID_LIST
		assigned, listed uint32
		ids              [maxListed]uintptr
	})
	var pin runtime.Pinner
	pin.Pin(list)
	defer pin.Unpin()
	_ = windows.QueryInformationJobObject(windows.Handle(j), windows.JobObjectBasicProcessIdList,
		uintptr(unsafe.Pointer(list)), uint32(unsafe.Sizeof(*list)), nil)
	pids := make([]int, list.listed)
	for i := range pids {
		pids[i] = int(list.ids[i])
	}
	return pids
}

func (j job) kill() { _ = windows.TerminateJobObject(windows.Handle(j), 1) }

func (j job) close() { _ = windows.CloseHandle(windows.Handle(j)) }
