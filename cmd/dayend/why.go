package main

import (
	"github.com/spf13/cobra"

	"dayend/internal/batch"
)

func whyCommand() *cobra.Command {
	req := batch.Request{Action: batch.ActWhy}
	cmd := &cobra.Command{
		Use:               "why JOB",
		Short:             "Follow what a job waits for to the root",
		Example:           "  dayend why mart.branch_day\n  dayend why mart.branch_day --date 2026-01-02",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeJobs,
	}
	cmd.Flags().Var(dateFlag{&req.From}, "date", "the business date (default: the job's earliest that is not done)")
	cmd.PreRun = func(_ *cobra.Command, args []string) { req.Patterns, req.Through = args, req.From }
	listing(cmd, &req)
	return cmd
}
