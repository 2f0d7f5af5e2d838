package task

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"dayend/internal/repository"
)

// A command must not run twice because dayend died. So a shell stands between
// the two. It keeps the log open, and with it the log's lock, for as long as the
// command lives, and it writes into the log that the command started and how it
// ended. The command runs in a subshell, where exit, exec and trap are its own.
const wrapper = `echo "$2"; (eval "set --; $1"); s=$?; echo "$3$s"; exit $s`

func exitMark(a repository.Attempt) string { return "dayend: " + a.ID + " ended with exit status " }

// grace is how long an interrupted command has to clean up.
const grace = 10 * time.Second

func (s Site) command(ctx context.Context, o Order, a repository.Attempt, log *os.File) error {
	if err := syscall.Flock(int(log.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("lock %s: %w", a.Log, err)
	}
	cmd := exec.Command("/bin/sh", "-c", wrapper, a.Job, o.Job.Command, startMark(a), exitMark(a))
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.Home, log, log
	cmd.Env = append(s.environment(o, a), "PWD="+s.Home)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C and a lost terminal reach it only through dayend
	if err := cmd.Start(); err != nil {
		return err
	}
	stopped := make(chan struct{})
	interrupt := context.AfterFunc(ctx, func() {
		defer close(stopped)
		stopGroup(cmd.Process.Pid)
	})
	err := cmd.Wait()
	if !interrupt() {
		if <-stopped; err != nil {
			return errors.New("interrupted")
		}
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if !exit.Exited() {
			stopGroup(cmd.Process.Pid) // only the shell in between may have been killed
		}
		return fmt.Errorf("%w%s", err, lastWords(tail(s.path(a.Log)), a))
	}
	return err
}

// stopGroup asks a process group to end, and after the grace period makes it.
func stopGroup(id int) {
	for signal, deadline := syscall.SIGTERM, time.Now().Add(grace); syscall.Kill(-id, signal) == nil && signal != syscall.SIGKILL; {
		time.Sleep(10 * time.Millisecond)
		if signal = 0; time.Now().After(deadline) {
			signal = syscall.SIGKILL
		}
	}
}

// inherited is dayend's environment, with its own folder last in PATH so that commands can call it.
var inherited = sync.OnceValue(func() []string {
	env := os.Environ()
	if self, err := os.Executable(); err == nil {
		env = append(env, "PATH="+strings.TrimPrefix(os.Getenv("PATH")+":"+filepath.Dir(self), ":"))
	}
	return slices.Clip(env)
})

func (s Site) environment(o Order, a repository.Attempt) []string {
	env := append(inherited(), "DAYEND_HOME="+s.Home, "DAYEND_JOB="+a.Job, "DAYEND_ATTEMPT="+strconv.Itoa(a.Number), "DAYEND_TXDATE="+a.Date.Compact())
	for name, value := range o.values() {
		prefix := "DAYEND_"
		if _, declared := o.Job.Params[name]; declared {
			prefix = "DAYEND_PARAM_"
		}
		env = append(env, prefix+strings.ToUpper(name)+"="+value.Text)
	}
	return env
}

// Inside reports whether this process was started by a job of the given home.
func Inside(home string) bool {
	return os.Getenv("DAYEND_JOB") != "" && os.Getenv("DAYEND_HOME") == home
}

// tail returns the end of a file, or "" if it cannot be read.
func tail(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return ""
	}
	end := make([]byte, min(info.Size(), 64<<10))
	n, _ := f.ReadAt(end, info.Size()-int64(len(end)))
	return string(end[:n])
}

// lastWords returns a colon and the last line that a command wrote, if any.
func lastWords(log string, a repository.Attempt) string {
	output, _, _ := strings.Cut(strings.TrimPrefix(log, startMark(a)), exitMark(a))
	output = strings.TrimSpace(output)
	line := output[strings.LastIndexAny(output, "\r\n")+1:]
	if line == "" {
		return ""
	}
	return fmt.Sprintf(": %.200q", line)
}
