package main

import (
	"github.com/spf13/cobra"

	"dayend/internal/batch"
)

func skipCommand() *cobra.Command {
	var s batch.Selection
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
	selectionFlags(cmd, &s)
	require(cmd, "date")
	carry := cmd.Flags().Bool("carry", false, "let dependants run on the state before")
	reason := cmd.Flags().String("reason", "", "why, for the record")
	asJSON := jsonFlag(cmd)
	cmd.RunE = inHome(batch.Operate, func(cmd *cobra.Command, _ []string, home *batch.Home, _ *progress) error {
		skipped, err := home.Skip(cmd.Context(), s, *carry, *reason)
		if err != nil {
			return err
		} else if *asJSON {
			return printJSON(cmd.OutOrStdout(), skipped)
		}
		return printStatuses(cmd.OutOrStdout(), skipped)
	})
	return cmd
}
