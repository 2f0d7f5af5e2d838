package utility

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"dayend/internal/project"
	"dayend/internal/teradata/script"
)

// BTEQ runs a script, and returns its return code. When ctx ends it rolls back and stops.
func BTEQ(ctx context.Context, o Options) int {
	b := &bteq{Options: o, ctx: ctx, out: bufio.NewWriterSize(o.Stdout, 64<<10), controls: defaultControls(), redact: hidePasswords(nil)}
	b.site, b.siteErr = o.Site.Settings()
	b.charset, _ = charsetNamed("UTF8", "") // for the message, if the one asked for fails
	err := b.setCharset(o.Charset)
	if err == nil {
		b.say("BTEQ of dayend %s PID: %d\n \n", time.Now().Format(time.ANSIC), os.Getpid())
		b.main = newInput(ctx, "", o.Script, &b.charset, 0)
		b.input = b.main
		defer func() { _, _ = b.input.close(), b.main.close() }()
		err = b.run()
	}
	return b.exit(err)
}

// bteq is one run of a script.
type bteq struct {
	Options
	ctx     context.Context
	out     *bufio.Writer
	charset charset
	redact  func(string) string
	site    project.Settings
	siteErr error // which only a logon reports

	main, input *input // standard input, and what is read now
	chained     int    // RUN files since standard input was read
	line        int    // of the item that is running
	record      string // the words that name the imported record that it runs for

	controls
	flow
	status

	logon     *logon
	exporting *exportFile
	importing *importFile
	repeat    repeat      // for the next request
	previous  script.Item // the last request
}

// quit is the error by which a script ends with a return code.
type quit int

func (q quit) Error() string { return fmt.Sprintf("return code %d", int(q)) }

func (b *bteq) run() error {
	for {
		if b.prompt(); b.out.Flush() != nil {
			return fmt.Errorf("standard output: %w", b.out.Flush())
		}
		item, err := b.input.Next()
		switch b.line = item.Line; {
		case b.ctx.Err() != nil:
			return b.ctx.Err()
		case errors.Is(err, io.EOF) && b.input != b.main:
			b.leaveFile()
			b.say(" *** Encountered EOF on RUN file. Returning to stdin.\n")
		case errors.Is(err, io.EOF):
			return b.endOfScript()
		case err != nil:
			return faultf("%s: %w", cmp.Or(b.input.name, "the script"), err)
		default:
			if err = b.do(item); b.Interactive && errors.As(err, new(fault)) {
				b.complain(" *** Error: %v\n", err)
			} else if err != nil {
				return err
			}
		}
	}
}

const ruler = "+---------+---------+---------+---------+---------+---------+---------+---------+---------+---------+---------+---------+---------+-"

func (b *bteq) prompt() {
	switch {
	case b.Interactive && b.input == b.main:
		b.say(" BTEQ -- Enter your SQL request or BTEQ command:\n")
	case b.echo != echoOff && !b.skipping():
		b.say("%s\n", ruler[:min(b.width, len(ruler))])
	}
}

// do runs an item, unless a GOTO or an IF passes over it.
func (b *bteq) do(item script.Item) error {
	if item.Command == "" {
		if b.skipping() {
			return nil
		}
		return b.request(item)
	}
	if steer, ok := steering[item.Command]; ok {
		return steer(b, item)
	}
	if b.skipping() {
		return nil
	}
	name, a := nameOf(item)
	command, known := commands[name]
	if !known {
		command, known = settings[name]
	}
	if !known {
		return b.unrecognized()
	}
	b.echoCommand(item)
	if err := command(b, a); err != nil {
		if f, ok := errors.AsType[fault](err); ok && name != "LOGON" {
			return fault{f.code, fmt.Errorf(".%s: %w", name, f.error)}
		}
		return err
	}
	return nil
}

// unrecognized goes on, as BTEQ does. It quotes nothing, since a misspelled LOGON has a password.
func (b *bteq) unrecognized() error {
	b.complain(" *** Error: Unrecognized command at %s. It has no effect.\n", b.place(b.line))
	b.returnCode = max(b.returnCode, userError)
	return nil
}

func (b *bteq) echoCommand(item script.Item) {
	if b.echo != echoOff && !b.Interactive {
		b.say("%s\n", b.shown(item))
	}
}

type command func(*bteq, *args) error

var commands map[string]command

func init() { // = leads back to this table
	commands = map[string]command{
		"LOGON": (*bteq).logOn, "LOGOFF": (*bteq).logOffCommand, "QUIT": (*bteq).quit, "EXIT": (*bteq).quit,
		"GOTO": (*bteq).goTo, "RUN": (*bteq).runFile, "OS": (*bteq).shell, "HANG": (*bteq).hang, "REMARK": (*bteq).remark,
		"EXPORT": (*bteq).export, "IMPORT": (*bteq).importFrom, "REPEAT": (*bteq).repeatNext, "=": (*bteq).again,
	}
}

// maxChained is how many RUN files may lead one to the next, so that one which runs itself ends.
const maxChained = 10_000

// runFile reads a file in place of the input. Files chain and do not nest: the last returns to standard input.
func (b *bteq) runFile(a *args) error {
	if !a.got("FILE", "DDNAME", "DD") && a.got("QUIT", "RESET") {
		b.leaveFile()
		return a.end()
	}
	name, skip := a.value(), 0
	if a.got("SKIP") {
		skip = a.number()
	}
	if err := a.end(); err != nil {
		return err
	}
	if b.chained++; b.chained > maxChained {
		return faultf("more than %d RUN files lead one to the next", maxChained)
	}
	f, err := b.open(name, os.O_RDONLY)
	if err != nil {
		return err
	}
	if b.input != b.main {
		_ = b.input.close() // it was only read
	}
	b.input = newInput(b.ctx, name, f, &b.charset, skip)
	stop := b.input.close
	b.input.close = func() error { return errors.Join(stop(), f.Close()) }
	return nil
}

// leaveFile returns to standard input.
func (b *bteq) leaveFile() {
	if b.input != b.main {
		_ = b.input.close() // it was only read
	}
	b.input, b.chained = b.main, 0
}

// open opens a file that a command names. A named pipe may keep it waiting, until the script is interrupted.
func (b *bteq) open(name string, flag int) (*os.File, error) {
	path, err := b.charset.original(name)
	if err != nil {
		return nil, err
	}
	var f *os.File
	opened := make(chan error, 1)
	go func() {
		var err error
		f, err = os.OpenFile(path, flag, 0o666)
		opened <- err
	}()
	select {
	case <-b.ctx.Done():
		return nil, b.ctx.Err()
	case err := <-opened:
		if err != nil {
			return nil, fault{severe, fmt.Errorf("%s: %w", name, errors.Unwrap(err))}
		}
		return f, nil
	}
}

const signalGrace = 5 * time.Second

func (b *bteq) shell(a *args) error {
	if b.unheeded { // it might send on a file that lacks its rows
		return errUnheeded
	}
	text, err := b.charset.original(a.rest)
	if err != nil {
		return err
	}
	_ = b.out.Flush() // the next prompt reports it
	cmd := exec.CommandContext(b.ctx, "/bin/sh", "-c", text)
	cmd.Stdout, cmd.Stderr = b.Stdout, b.Stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(syscall.SIGTERM) }, signalGrace
	if err := cmd.Run(); cmd.ProcessState == nil {
		return err
	}
	if b.systemReturnCode = cmd.ProcessState.ExitCode(); b.systemReturnCode < 0 {
		b.systemReturnCode = 128 + int(cmd.ProcessState.Sys().(syscall.WaitStatus).Signal())
	}
	// A signal to the whole job may end the command before it is noticed here, and an ET could come next.
	if signal := syscall.Signal(b.systemReturnCode - 128); signal == syscall.SIGTERM || signal == syscall.SIGINT {
		return b.pause(signalGrace)
	}
	return b.ctx.Err()
}

func (b *bteq) hang(a *args) error {
	seconds := 30
	if a.more() {
		seconds = a.number()
	}
	if err := a.end(); err != nil {
		return err
	}
	return b.pause(time.Duration(min(seconds, 1<<31)) * time.Second)
}

func (b *bteq) pause(d time.Duration) error {
	_ = b.out.Flush() // the next prompt reports it
	select {
	case <-b.ctx.Done():
	case <-time.After(d):
	}
	return b.ctx.Err()
}

func (b *bteq) remark(a *args) error {
	text := strings.TrimSpace(a.rest)
	if a.hasText() {
		text = cmp.Or(a.text(), text)
	}
	b.say("%s\n", b.redact(strings.ReplaceAll(text, "//", "\n")))
	return nil
}

// exit ends the session and the files, and returns the return code.
func (b *bteq) exit(err error) int {
	code := b.returnCode
	switch q, quits := errors.AsType[quit](err); {
	case b.ctx.Err() != nil:
		b.complain(" *** Error: Interrupted. What was not committed is rolled back.\n")
		code = severe
	case quits:
		code = int(q)
	case err != nil:
		f, _ := errors.AsType[fault](err)
		if code = max(code, cmp.Or(f.code, severe)); b.line > 0 {
			err = fmt.Errorf("%s: %w", b.place(b.line), err)
		}
		b.complain(" *** Error: %v\n", err)
	}
	if code%256 == 0 && b.refused != "" {
		b.complain(" *** Error: dayend could not run the request at %s as Teradata would, so the script has not succeeded.\n", b.refused)
		code = userError
	}
	b.importing.close()
	if err := b.exporting.close(); err != nil {
		b.complain(" *** Error: %v\n", err)
		code = severe
	}
	b.logOff()
	b.say(" *** Exiting BTEQ...\n *** RC (return code) = %d \n", code)
	if b.out.Flush() != nil && code%256 == 0 {
		return severe
	}
	return code
}

// place names a line of the input.
func (b *bteq) place(line int) string {
	if b.input.name == "" {
		return fmt.Sprintf("line %d", line)
	}
	return fmt.Sprintf("line %d of %s", line, b.input.name)
}

// say writes to standard output. An error shows at the next prompt.
func (b *bteq) say(format string, args ...any) {
	_, _ = b.out.Write(b.charset.loosely(b.out.AvailableBuffer(), fmt.Sprintf(format, args...)))
}

// complain writes where ERROROUT says.
func (b *bteq) complain(format string, args ...any) {
	text := b.redact(fmt.Sprintf(format, args...))
	if b.errorsToStdout && b.out.Flush() == nil {
		b.say("%s", text)
		return
	}
	_ = b.out.Flush()
	_, _ = b.Stderr.Write(b.charset.loosely(nil, text))
}
