package launch

import (
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// CanExec says whether a process can become another on this system.
const CanExec = false

// Exec cannot work on Windows.
func Exec(Command) error { return errors.ErrUnsupported }

// SurviveBrokenPipe has nothing to do: Windows has no SIGPIPE.
func SurviveBrokenPipe() {}

func catchSignals() chan os.Signal {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	return signals
}

func asksToStop(syscall.Signal) bool { return true }

// childHas is always true: console events reach every attached process.
func childHas(syscall.Signal) bool { return true }

func pinThread() {}

func raise(syscall.Signal) {}

// spawn puts the child in a job that dies with our handle to it. The child
// starts suspended, so that nothing it starts can miss the job.
func spawn(cmd *exec.Cmd, detached bool) (release func(), err error) {
	job, err := newJob()
	if err != nil {
		return nil, err
	}
	release = func() { _ = windows.CloseHandle(job) }
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: windows.CREATE_SUSPENDED}
	_, noConsole := windows.GetConsoleCP()
	if detached || noConsole != nil {
		// Without a console to share, the child would open a window for one.
		cmd.SysProcAttr.CreationFlags |= windows.CREATE_NO_WINDOW
	}
	if err := cmd.Start(); err != nil {
		release()
		return nil, err
	}
	if err := resumeIn(job, cmd.Process.Pid); err != nil {
		_ = cmd.Process.Kill()
		release()
		return nil, err
	}
	return release, nil
}

// killSession has nothing to do: closing the job ends what the child started.
func killSession(*os.Process) {}

// holdSignals holds none, since the job ends the child with this process.
func holdSignals(func()) (resend func()) { return func() {} }

func newJob() (windows.Handle, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return 0, err
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, err = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if err != nil {
		_ = windows.CloseHandle(job)
	}
	return job, err
}

func resumeIn(job windows.Handle, pid int) error {
	const access = windows.PROCESS_SET_QUOTA | windows.PROCESS_TERMINATE | windows.PROCESS_SUSPEND_RESUME
	process, err := windows.OpenProcess(access, false, uint32(pid))
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(job, process); err != nil {
		return err
	}
	// The os package has closed the thread's handle, so resume the process.
	status, _, _ := windows.NewLazySystemDLL("ntdll.dll").NewProc("NtResumeProcess").Call(uintptr(process))
	if status != 0 {
		return windows.NTStatus(status)
	}
	return nil
}

func readNow(*os.File, []byte) int { return 0 }
