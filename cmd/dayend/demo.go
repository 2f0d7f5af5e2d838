package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"dayend/internal/batch"
	"dayend/internal/demo"
	"dayend/internal/intake"
	"dayend/internal/task"
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "demo [DIR]",
		Short:   "Make and run a small bank's warehouse",
		Long:    "Make a small bank's home in DIR (default dayend-demo), run five days of its batch, and say what to try next.",
		Example: "  dayend demo\n  dayend demo /tmp/bank",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			named := cmp.Or(append(args, cmd.Flag("home").Value.String(), "dayend-demo")...)
			dir, err := filepath.Abs(named)
			if err != nil {
				return err
			}
			if err := demo.Make(dir); err != nil {
				return err
			}
			if err := work(runDemo).in(dir, batch.Operate, cmd, nil); err != nil {
				return err
			}
			_, err = fmt.Fprint(cmd.OutOrStdout(), tour(named))
			return err
		},
	}
}

func runDemo(cmd *cobra.Command, _ []string, home *batch.Home, p *progress) error {
	reply, err := home.Do(cmd.Context(), batch.Request{Action: batch.ActRun, Who: batch.Operator(), Selection: batch.Selection{From: demo.First, Through: demo.Last}}, p)
	if err != nil {
		return err
	}
	return conclude(cmd.OutOrStdout(), reply.Summary, p, false)
}

// tour returns commands that can be pasted as they are.
func tour(dir string) string {
	program := shellWord(os.Args[0])
	if strings.Contains(program, "go-build") { // go run has made it, and will delete it
		program = "go run ./cmd/dayend"
	}
	return strings.NewReplacer(
		"DAYEND", program+" --home "+shellWord(dir), "JOBS", filepath.Join(dir, "jobs"),
		"CORRECTIONS", shellWord(filepath.Join(dir, demo.Corrections)), "RECEIVE", shellWord(filepath.Join(dir, intake.ReceiveDir)),
		"MISKEYED", demo.Miskeyed.String(), "LAST", demo.Last.String(), "NEXT", (demo.Last + 1).String(),
	).Replace(`
The bank's jobs are in JOBS. Things to try:

See the last night, and the records that it rejected
  DAYEND status
  DAYEND rejects stg.txn --date LAST

See how the checks went, and which codes were fixed
  DAYEND quality --date LAST --rows

Read the bank's deposits. One balance was miskeyed on MISKEYED
  DAYEND sql "select etl_date, accounts, balance from mart.deposits where city = '全行' and product = '合计' order by 1"

The source has sent that file again. Redo the day, and read the deposits once more
  cp CORRECTIONS/* RECEIVE
  DAYEND rerun stg.account --date MISKEYED --dry-run
  DAYEND rerun stg.account --date MISKEYED

Read one account's history, and the SQL that keeps it
  DAYEND sql "select * from dw.account where account = '9900000000100002' order by s_date"
  DAYEND plan dw.account

Run the next day, whose files have come
  DAYEND run --date NEXT
`)
}

var plainWord = regexp.MustCompile(`^[\pL\pN_./][\pL\pN_./-]*$`)

func shellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return task.Quote(text)
}
