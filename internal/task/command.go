package task

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"dayend/internal/intake"
	"dayend/internal/project"
	"dayend/internal/repository"
)

// A command must not run twice because dayend died. So a shell stands between
// the two. It keeps the log open, and with it the log's lock, for as long as the
// command lives, and it writes into the log that the command started and how it
// ended. An empty log means that it never started, so it does not if the disk is
// full. The command runs in a subshell, where exit, exec and trap are its own.
const wrapper = `c=$1 e=$3; echo "$2$$" || exit; shift 3; (eval "$c"); s=$?; echo "$e$s"; exit $s`

func processMark(a repository.Attempt) string { return startMark(a) + ", process " }

func exitMark(a repository.Attempt) string { return "dayend: " + a.ID + " ended with exit status " }

// grace is how long a command that is told to stop has to clean up.
const grace = 10 * time.Second

// Killed is a cause for a context's end that makes an attempt fail for that reason.
type Killed string //nolint:errname // reads as a reason

func (k Killed) Error() string { return string(k) }

// ErrLeft is a cause for a context's end that leaves a command to run on without dayend.
var ErrLeft = errors.New("dayend stopped, and left it running")

// shell makes an attempt at a run or scripts job.
func (s Site) shell(ctx context.Context, o Order, a repository.Attempt, log *os.File) repository.Attempt {
	err := s.layOut(o, &a)
	if err == nil {
		err = s.command(ctx, o, a, log)
	}
	if errors.Is(err, ErrLeft) {
		return a
	}
	return s.conclude(a, err, o.Job.Kind == project.Scripts)
}

func (s Site) command(ctx context.Context, o Order, a repository.Attempt, log *os.File) (err error) {
	text, env := o.Job.Command, s.environment(o, a)
	if o.Job.Kind == project.Scripts {
		if text, err = s.scripts(o, a); err != nil {
			return err
		}
		env = append(env, s.scriptVariables(a)...)
	}
	if env, err = s.withShims(ctx, a.Job, env); err != nil {
		return err
	}
	if err := syscall.Flock(int(log.Fd()), syscall.LOCK_EX); err != nil {
		return fmt.Errorf("lock %s: %w", a.Log, err)
	}
	cmd := exec.Command("/bin/sh", append([]string{"-c", wrapper, a.Job, text, processMark(a), exitMark(a)}, s.arguments(o, a)...)...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.Env = s.Home, log, log, env
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // Ctrl-C and a lost terminal reach it only through dayend
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	select {
	case err = <-exited:
	case <-ctx.Done():
		if errors.Is(context.Cause(ctx), ErrLeft) {
			return ErrLeft
		}
		stopGroup(cmd.Process.Pid)
		if <-exited != nil {
			return whyStopped(ctx)
		}
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && !exit.Exited() {
		stopGroup(cmd.Process.Pid) // only the shell in between may have been killed
	} else if info, unknown := log.Stat(); ok && unknown == nil && info.Size() == 0 {
		return fmt.Errorf("it was not started, because %s cannot be written; is the disk full?", a.Log)
	}
	return err
}

// arguments returns a command's data files in the order of its control file: by
// name for scripts, which start beside them, and otherwise by path.
func (s Site) arguments(o Order, a repository.Attempt) (files []string) {
	if len(a.Files) == 0 {
		return nil
	}
	items, _ := intake.Announced(filepath.Join(s.Home, intake.ProcessDir, filepath.Base(a.Files[len(a.Files)-1]))) // it was read when it came
	for _, item := range items {
		if o.Job.Kind == project.Run {
			item.Name = filepath.Join(intake.ProcessDir, item.Name)
		}
		files = append(files, item.Name)
	}
	return files
}

func whyStopped(ctx context.Context) error {
	if killed, ok := errors.AsType[Killed](context.Cause(ctx)); ok {
		return killed
	}
	return errors.New("interrupted")
}

// conclude ends a command's attempt with err, and puts its files away.
func (s Site) conclude(a repository.Attempt, err error, hasSteps bool) repository.Attempt {
	var log string
	if hasSteps {
		a.Steps = stepsOf(a, tail(s.path(a.Log)))
		s.count(&a)
	}
	if err != nil {
		log = tail(s.path(a.Log))
	}
	switch n := len(a.Steps) - 1; {
	case err == nil:
		a = ended(a, repository.Done, nil)
	case errors.Is(err, errStopped):
		a = ended(a, repository.Interrupted, err)
	case n >= 0 && a.Steps[n].Log != "":
		a = ended(a, repository.Failed, fmt.Errorf("%s: %w%s", a.Steps[n].Name, withSignal(err, a.Steps[n].Status), lastWords(tail(s.path(a.Steps[n].Log)))))
	default:
		_, output, _ := strings.Cut(log, "\n")
		output, _, _ = strings.Cut(output, exitMark(a))
		a = ended(a, repository.Failed, fmt.Errorf("%w%s", err, lastWords(output)))
	}
	gathered := a
	if err := s.gather(&gathered); err != nil {
		return ended(a, repository.Running, fmt.Errorf("it has ended, but its files cannot be put away yet: %w", err))
	}
	return gathered
}

func withSignal(err error, status *int) error {
	if status != nil && *status > 128 && *status <= 128+31 {
		return fmt.Errorf("%w (signal: %s)", err, syscall.Signal(*status-128))
	}
	return err
}

// adopt waits for the command of an earlier dayend, and concludes its attempt.
func (s Site) adopt(ctx context.Context, a repository.Attempt) repository.Attempt {
	log, err := os.Open(s.path(a.Log))
	if errors.Is(err, fs.ErrNotExist) {
		return s.conclude(a, unlogged(a), false)
	} else if err != nil {
		return ended(a, repository.Running, err)
	}
	defer log.Close()
	hasEnded := func() bool { return strings.Contains(tail(log.Name()), exitMark(a)) } // what it left running may hold the lock
	err = awaitLock(ctx, log, hasEnded)
	killed, isKilled := errors.AsType[Killed](context.Cause(ctx))
	if err != nil && isKilled {
		var id int
		if _, scanning := fmt.Fscanf(log, strings.ReplaceAll(processMark(a), "%", "%%")+"%d", &id); scanning == nil && id > 1 {
			stopGroup(id) // the lock shows that the group still lives, so the number is not another's
			return s.conclude(a, killed, len(a.Files) > 0)
		}
	}
	if err != nil {
		return ended(a, repository.Running, nil)
	}
	text := tail(log.Name())
	_, status, found := strings.Cut(text, exitMark(a))
	switch status, _, _ = strings.Cut(status, "\n"); {
	case text == "":
		err = unlogged(a)
	case !found:
		err = errors.New("it was killed along with dayend, so how far it got is unknown")
	case status != "0":
		err = errors.New("exit status " + status)
	}
	a = s.conclude(a, err, len(a.Files) > 0)
	if info, err := log.Stat(); err == nil && info.ModTime().After(a.Started) {
		a.Ended = info.ModTime()
	}
	return a
}

// unlogged says why a command has no log. It never started, unless a power cut may have taken the log.
func unlogged(a repository.Attempt) error {
	var uptime unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_MONOTONIC, &uptime); err != nil || time.Since(a.Started) > time.Duration(uptime.Nano()) {
		return errors.New("the server has restarted and its log is lost, so how far it got is unknown")
	}
	return errStopped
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
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool { return strings.HasPrefix(pair, project.TokenVariable+"=") })
	if self, err := os.Executable(); err == nil {
		env = append(env, "PATH="+strings.TrimPrefix(os.Getenv("PATH")+":"+filepath.Dir(self), ":"))
	}
	return slices.Clip(env)
})

func (s Site) environment(o Order, a repository.Attempt) []string {
	env := append(inherited(), "PWD="+s.Home, "DAYEND_HOME="+s.Home, "DAYEND_JOB="+a.Job, "DAYEND_ATTEMPT="+strconv.Itoa(a.Number), "DAYEND_TXDATE="+a.Date.Compact())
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
