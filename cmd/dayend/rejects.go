package main

import (
	"bufio"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"dayend/internal/batch"
	"dayend/internal/calendar"
	"dayend/internal/flatfile"
	"dayend/internal/ledger"
	"dayend/internal/project"
)

type rejectJSON struct {
	Date   calendar.Date `json:"date"`
	File   string        `json:"file"`
	Line   int64         `json:"line"`
	Offset int64         `json:"offset"`
	Column string        `json:"column"`
	Reason string        `json:"reason"`
	Record string        `json:"record"` // for reading
	Raw    []byte        `json:"raw"`    // the original bytes, in base64
}

func rejectsCommand() *cobra.Command {
	var date calendar.Date
	cmd := &cobra.Command{
		Use:   "rejects JOB|TABLE",
		Short: "Show the records that a load rejected",
		Long: `Show the records that the last load of a date rejected, each with its file, line, column and reason.
If the load failed, correct the file in DATA/receive and run again. If it was within max_rejects,
save the records with --raw, correct them, and give them to rerun --fixed.`,
		Example:           "  dayend rejects stg.txn --date 2026-01-02\n  dayend rejects stg.txn --date 2026-01-02 --raw > bad.dat",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeJobs,
	}
	cmd.Flags().Var(dateFlag{&date}, "date", "the business date (default: the last with rejects)")
	raw := cmd.Flags().Bool("raw", false, "print the records' original bytes alone")
	connection := cmd.Flags().String("connection", project.DefaultConnection, "the connection of a TABLE")
	asJSON := jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("raw", "json")
	cmd.RunE = inHome(batch.Glance, func(cmd *cobra.Command, args []string, home *batch.Home, p *progress) error {
		c, err := connectionNamed(home.Settings, *connection)
		if err != nil {
			return err
		}
		out, listed, count := bufio.NewWriter(cmd.OutOrStdout()), []rejectJSON{}, 0
		err = home.Rejects(cmd.Context(), args[0], c.Name, date, func(r ledger.Reject) (err error) {
			switch count++; {
			case *raw:
				_, err = out.Write(r.Raw)
			case *asJSON:
				listed = append(listed, rejectJSON{r.Date, r.File, r.Line, r.Offset, r.Column, r.Reason, flatfile.Readable(r.Raw, r.Encoding), r.Raw})
			default:
				_, err = fmt.Fprintf(out, "%s\n    %s\n", r.Reject, flatfile.Readable(r.Raw, r.Encoding))
			}
			return err
		})
		if err == nil && *asJSON {
			err = printJSON(out, listed)
		} else if err == nil && count == 0 {
			p.Note("no rejects")
		}
		return errors.Join(err, out.Flush())
	})
	return cmd
}
