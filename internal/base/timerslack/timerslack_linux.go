package timerslack

import (
	"runtime"
	"strconv"
	"syscall"
)

const loose = 1_000_000 // nanoseconds

// inherited is the slack that the process started with, once Loosen has changed it.
var inherited uintptr

// Loosen lets the timers of all threads be a millisecond late. Call it before anything starts a program.
// Linux lets only root change another thread, so for other users it gains little.
func Loosen() {
	slack, _, errno := syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_GET_TIMERSLACK, 0, 0)
	if errno != 0 || slack == 0 || slack >= loose { // a real-time process has none
		return
	}
	inherited = slack
	for _, thread := range threads() {
		if fd, err := syscall.Open("/proc/"+thread+"/timerslack_ns", syscall.O_WRONLY|syscall.O_CLOEXEC, 0); err == nil {
			_, _ = syscall.Write(fd, []byte(strconv.Itoa(loose))) // only for speed
			_ = syscall.Close(fd)
		}
	}
}

// threads does without package os, so that Loosen can run before that is initialized.
func threads() []string {
	fd, err := syscall.Open("/proc/self/task", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer func() { _ = syscall.Close(fd) }()
	var entries [1024]byte // a new process has about five
	size, _ := syscall.ReadDirent(fd, entries[:])
	_, _, ids := syscall.ParseDirent(entries[:max(size, 0)], -1, nil)
	return ids
}

// Start starts a program with the slack that this process inherited. A daemon would otherwise keep the loose one for good.
func Start(program interface{ Start() error }) error {
	if inherited == 0 {
		return program.Start()
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	setOnThisThread(inherited)
	defer setOnThisThread(loose)
	return program.Start()
}

func setOnThisThread(slack uintptr) {
	_, _, _ = syscall.RawSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, slack, 0) // where it can be read, it can be set
}
