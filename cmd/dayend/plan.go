package main

import (
	"github.com/spf13/cobra"

	"dayend/internal/batch"
	"dayend/internal/calendar"
)

func planCommand() *cobra.Command {
	var date calendar.Date
	cmd := &cobra.Command{
		Use:               "plan JOB",
		Short:             "Print the SQL that a job would run",
		Example:           "  dayend plan dw.customer\n  dayend plan dw.customer --date 2026-01-02",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeJobs,
	}
	cmd.Flags().Var(dateFlag{&date}, "date", "the business date (default: the job's next)")
	cmd.RunE = inHome(batch.Inspect, func(cmd *cobra.Command, args []string, home *batch.Home, _ *progress) error {
		jobs, err := jobsNamed(home, args[0])
		for i := 0; i < len(jobs) && err == nil; i++ {
			err = home.Explain(cmd.Context(), jobs[i], date, cmd.OutOrStdout())
		}
		return err
	})
	return cmd
}
