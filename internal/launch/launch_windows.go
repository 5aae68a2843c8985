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

// spawn puts the child in a job that dies with our handle to it, unless release is told to
// spare it. The child starts suspended, so that nothing it starts can miss the job.
func spawn(cmd *exec.Cmd, c Command) (release func(spare bool), err error) {
	c, err = c.forSystem()
	if err != nil {
		return nil, err
	}
	job, err := newJob()
	if err != nil {
		return nil, err
	}
	release = func(spare bool) {
		if spare {
			_ = limitJob(job, 0)
		}
		_ = windows.CloseHandle(job)
	}
	cmd.Path, cmd.Env = c.Path, c.Env
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: c.line, CreationFlags: windows.CREATE_SUSPENDED}
	_, noConsole := windows.GetConsoleCP()
	if c.Detached || noConsole != nil {
		// Without a console to share, the child would open a window for one.
		cmd.SysProcAttr.CreationFlags |= windows.CREATE_NO_WINDOW
	}
	if err := cmd.Start(); err != nil {
		release(false)
		return nil, err
	}
	if err := resumeIn(job, cmd.Process.Pid); err != nil {
		_ = cmd.Process.Kill()
		release(false)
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
	err = limitJob(job, windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
	if err != nil {
		_ = windows.CloseHandle(job)
	}
	return job, err
}

// limitJob always lets a process leave the job if it asks to, as an updater does.
func limitJob(job windows.Handle, flags uint32) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = flags | windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	return err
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
