package notify

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"
)

// sendSMS runs the site's command with a file of the number and the text.
func sendSMS(ctx context.Context, home, command, number, text string) error {
	if command = strings.TrimSpace(command); command == "" {
		return notConfigured("sms")
	}
	file, err := os.CreateTemp("", "dayend-sms-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = fmt.Fprintf(file, "%s\n%s\n", oneLine(number), text)
	if err = errors.Join(err, file.Close()); err != nil {
		return err
	}

	var said opening
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command+` "$1"`, "sms", file.Name())
	cmd.Dir, cmd.Stdout, cmd.Stderr = home, &said, &said
	cmd.Env = append(cmd.Environ(), "DAYEND_HOME="+home, "AUTO_HOME="+home)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // for what it leaves running with its output open
	if err = cmd.Run(); err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	} else if len(said) > 0 {
		return fmt.Errorf("%w: %s", err, said)
	}
	return err
}

// opening keeps the start of what is written to it.
type opening []byte

func (o *opening) Write(p []byte) (int, error) {
	*o = append(*o, p[:min(len(p), maxAnswer-len(*o))]...)
	return len(p), nil
}
