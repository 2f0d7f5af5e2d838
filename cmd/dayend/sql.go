package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"dayend/internal/batch"
	"dayend/internal/project"
	"dayend/internal/sqltext"
	"dayend/internal/task"
	"dayend/internal/warehouse"
)

func sqlCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sql [STATEMENTS]",
		Short: "Run SQL on a connection",
		Long: `Run SQL from the argument or standard input, and print each result. It stops at the first error.
It works while a batch is running, and inside a job's command.`,
		Example: `  dayend sql "select * from dw.customer limit 5"
  dayend sql --format csv < report.sql > report.csv`,
		Args: cobra.MaximumNArgs(1),
	}
	connection := cmd.Flags().String("connection", project.DefaultConnection, "a connection in dayend.yaml")
	format := cmd.Flags().String("format", "table", "table, csv or json")
	asJSON := cmd.Flags().Bool("json", false, "the same as --format json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *asJSON {
			*format = "json"
		}
		newResult, ok := resultFormats[*format]
		if !ok {
			return batch.Usagef("--format is table, csv or json, not %q", *format)
		}
		dir, err := findHome(cmd)
		if err != nil {
			return err
		}
		settings, err := project.ReadSettings(dir)
		if err != nil {
			return err
		}
		c, err := connectionNamed(settings, *connection)
		if err != nil {
			return err
		}
		script := strings.Join(args, "")
		if len(args) == 0 {
			text, err := readAll(cmd.Context(), cmd.InOrStdin())
			if err != nil {
				return err
			}
			script = strings.TrimPrefix(string(text), "\ufeff")
		}
		databases := task.Connections{Note: newProgress(cmd.ErrOrStderr()).Note}
		session, err := databases.Session(cmd.Context(), c)
		if err == nil {
			err = errors.Join(runScript(cmd.Context(), session, script, cmd.OutOrStdout(), newResult), session.Close())
		}
		return errors.Join(err, databases.Close())
	}
	return cmd
}

// readAll is io.ReadAll that gives up when ctx ends, as someone at a terminal expects of Ctrl-C.
func readAll(ctx context.Context, r io.Reader) ([]byte, error) {
	pr, pw := io.Pipe()
	defer context.AfterFunc(ctx, func() { pw.CloseWithError(ctx.Err()) })()
	go func() {
		_, err := io.Copy(pw, r)
		pw.CloseWithError(err)
	}()
	return io.ReadAll(pr)
}

func runScript(ctx context.Context, s warehouse.Session, script string, w io.Writer, newResult func(*bufio.Writer) result) error {
	out := bufio.NewWriterSize(w, 64<<10)
	statements := sqltext.Split(script)
	for _, statement := range statements {
		result := newResult(out)
		_, err := s.Query(ctx, statement.Text, result)
		if err == nil {
			err = result.end()
		} else if len(statements) > 1 {
			err = fmt.Errorf("line %d: %w", statement.Line, err)
		}
		if err := errors.Join(err, out.Flush()); err != nil {
			return err
		}
	}
	return nil
}
