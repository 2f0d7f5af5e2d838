package main

import (
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"dayend/internal/batch"
	"dayend/internal/teradata/utility"
)

func bteqCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bteq [COMMAND]",
		Short: "Run a Teradata BTEQ script",
		Long: `Run a BTEQ script from standard input. The program does the same when it is called bteq: see dayend shims.
.LOGON picks the connection that is named like its host, or that teradata.hosts in dayend.yaml gives it.
The bytes of an ASCII session are UTF-8, unless teradata.encoding names another encoding, such as gbk.

The exit status is BTEQ's: that of .QUIT, or else 0, 2 (no logon), 4 (a warning), 8 (an error) or 12 (a severe one).`,
		Example: `  dayend bteq < month_end.bteq
  bteq -c UTF8 .RUN FILE=month_end.bteq`,
	}
	var o utility.Options
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVarP(&o.Charset, "charset", "c", "ASCII", "the session character `set`, such as UTF8 or SCHGB2312_1T0")
	ioEncoding := flags.StringP("io", "e", "", "the same as -c, which it must agree with")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *ioEncoding != "" && !strings.EqualFold(*ioEncoding, o.Charset) {
			return batch.Usagef("-e %s is not -c %s; bteq reads and writes in the session character set", *ioEncoding, o.Charset)
		}
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // so that a closed pipe is an error, and others' sessions live on
		logons := batch.NewLogons(cmd.Name(), cmd.Flag("home").Value.String(), newProgress(cmd.ErrOrStderr()).Note)
		o.Site, o.Script, o.Stdout, o.Stderr = logons, cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
		if o.Interactive = term.IsTerminal(int(os.Stdin.Fd())); len(args) > 0 {
			o.Script = io.MultiReader(strings.NewReader(strings.Join(args, " ")+"\n"), o.Script)
		}
		code := utility.BTEQ(cmd.Context(), o)
		if err := logons.Close(); err != nil {
			return err
		}
		return exitError(code)
	}
	return cmd
}
