package main

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"dayend/internal/batch"
)

func rerunCommand() *cobra.Command {
	var s batch.Selection
	cmd := &cobra.Command{
		Use:   "rerun JOB... --date D",
		Short: "Redo a date, and all that must follow",
		Long: `Redo a job's date, with a corrected file from DATA/receive or else the archived one.
Tables are rewound and later dates replayed as needed, so that each ends as one clean run would have left it.
Commands and sql jobs are redone only if they are named or repeatable; otherwise they become stale.`,
		Example: `  dayend rerun stg.customer --date 2026-01-02 --dry-run
  dayend rerun stg.customer --date 2026-01-02
  dayend rejects stg.txn --date 2026-01-02 --raw > bad.dat   # then correct bad.dat
  dayend rerun stg.txn --date 2026-01-02 --fixed bad.dat`,
		Args: cobra.MinimumNArgs(1),
	}
	selectionFlags(cmd, &s)
	require(cmd, "date")
	flags := cmd.Flags()
	dryRun := flags.Bool("dry-run", false, "print the plan, and change nothing")
	only := flags.Bool("only", false, "redo nothing else, where that is safe; dependants become stale")
	yes := flags.Bool("yes", false, "restate the past under a changed definition, or run a command for a past date")
	fixed := flags.String("fixed", "", "a `file` of corrected records, to load in place of the date's rejects")
	reason := flags.String("reason", "", "why, for the record")
	cmd.MarkFlagsMutuallyExclusive("fixed", "through")
	asJSON := jsonFlag(cmd)

	cmd.RunE = inHome(batch.Operate, func(cmd *cobra.Command, args []string, home *batch.Home, p *progress) error {
		ctx, out, begun := cmd.Context(), cmd.OutOrStdout(), false
		if *fixed != "" {
			job, err := home.Job(args[0])
			if err != nil || len(args) > 1 {
				return batch.Usagef("--fixed needs the name of one job")
			}
			records, err := os.ReadFile(*fixed)
			if err != nil {
				return batch.Usagef("%w", err)
			}
			undo, err := home.Mend(ctx, job, s.From, records)
			if err != nil {
				return err
			}
			defer func() {
				if !begun || ctx.Err() == nil { // loaded or refused; an interrupted rerun still needs them
					undo()
				}
			}()
		}
		rerun, err := home.PlanRerun(ctx, s, *only)
		switch {
		case err != nil:
			return err
		case *dryRun && *asJSON:
			return printJSON(out, rerun)
		case *dryRun:
			return printPlan(out, rerun)
		case len(rerun.Cautions) > 0 && !*yes:
			return batch.Usagef("%s. Nothing was changed; give --yes to go ahead, or --dry-run to see the plan", strings.Join(rerun.Cautions, "; "))
		}
		begun = true
		summary, err := rerun.Do(ctx, *reason)
		if err != nil {
			return err
		}
		return conclude(out, summary, p, *asJSON)
	})
	return cmd
}

func printPlan(w io.Writer, rerun *batch.Rerun) error {
	rows := make([][]string, len(rerun.Steps))
	for i, step := range rerun.Steps {
		rows[i] = []string{step.Action, step.Date.String(), step.Job, step.Detail}
	}
	err := printColumns(w, rows, nil)
	for _, caution := range rerun.Cautions {
		fmt.Fprintf(w, "needs --yes: %s\n", caution)
	}
	return err
}
