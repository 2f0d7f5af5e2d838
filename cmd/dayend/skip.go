package main

import (
	"github.com/spf13/cobra"

	"dayend/internal/batch"
)

func skipCommand() *cobra.Command {
	req := batch.Request{Action: batch.ActSkip}
	cmd := &cobra.Command{
		Use:   "skip JOB... --date D",
		Short: "Settle a date without running it",
		Long: `Settle a job's date without running it, so that later dates can go on. Its dependants are skipped too,
unless --carry lets them read the state before. If the file comes after all, rerun the date.
Skipping a stale command or sql job accepts it as it is.`,
		Example: `  dayend skip stg.card --date 2026-01-02 --reason "the card system was down"
  dayend skip stg.rate --date 2026-01-02 --carry`,
		Args: cobra.MinimumNArgs(1),
	}
	selectionFlags(cmd, &req.Selection)
	require(cmd, "date")
	cmd.Flags().BoolVar(&req.Carry, "carry", false, "let dependants run on the state before")
	reasonFlag(cmd, &req)
	listing(cmd, &req)
	return cmd
}
