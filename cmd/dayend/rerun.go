package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"dayend/internal/batch"
)

func rerunCommand() *cobra.Command {
	req := batch.Request{Action: batch.ActRerun}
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
	selectionFlags(cmd, &req.Selection)
	require(cmd, "date")
	flags := cmd.Flags()
	flags.BoolVar(&req.DryRun, "dry-run", false, "print the plan, and change nothing")
	flags.BoolVar(&req.Only, "only", false, "redo nothing else, where that is safe; dependants become stale")
	flags.BoolVar(&req.Stale, "stale", false, "redo only those of the runs that are stale, as after a restore")
	flags.BoolVar(&req.Yes, "yes", false, "restate the past under a changed definition, or run a command for a past date")
	fixed := flags.String("fixed", "", "a `file` of corrected records, to load in place of the date's rejects")
	reasonFlag(cmd, &req)
	cmd.MarkFlagsMutuallyExclusive("fixed", "through")
	asJSON := jsonFlag(cmd)

	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if req.HasFixed = *fixed != ""; req.HasFixed {
			if req.Fixed, err = os.ReadFile(*fixed); err != nil {
				return batch.Usagef("%w", err)
			}
		}
		switch reply, p, err := ask(cmd, req); {
		case err != nil:
			return err
		case req.DryRun && *asJSON:
			reply.Plan.Cautions = append([]string{}, reply.Plan.Cautions...)
			return printJSON(cmd.OutOrStdout(), reply.Plan)
		case req.DryRun:
			return printPlan(cmd.OutOrStdout(), reply.Plan)
		default:
			return conclude(cmd.OutOrStdout(), reply.Summary, p, *asJSON)
		}
	}
	return cmd
}

func printPlan(w io.Writer, rerun batch.Plan) error {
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
