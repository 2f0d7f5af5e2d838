package main

import (
	"github.com/spf13/cobra"

	"dayend/internal/batch"
	"dayend/internal/calendar"
)

func whyCommand() *cobra.Command {
	var date calendar.Date
	cmd := &cobra.Command{
		Use:               "why JOB",
		Short:             "Follow what a job waits for to the root",
		Example:           "  dayend why mart.branch_day\n  dayend why mart.branch_day --date 2026-01-02",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeJobs,
	}
	cmd.Flags().Var(dateFlag{&date}, "date", "the business date (default: the job's earliest that is not done)")
	asJSON := jsonFlag(cmd)
	cmd.RunE = inHome(batch.Inspect, func(cmd *cobra.Command, args []string, home *batch.Home, _ *progress) error {
		jobs, err := jobsNamed(home, args[0])
		if err != nil {
			return err
		}
		var chains []batch.Status
		for _, job := range jobs {
			chain, err := home.Why(cmd.Context(), job, date)
			if err != nil {
				return err
			}
			chains = append(chains, chain...)
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), chains)
		}
		return printStatuses(cmd.OutOrStdout(), chains)
	})
	return cmd
}
