package main

import (
	"github.com/spf13/cobra"

	"dayend/internal/batch"
)

func runCommand() *cobra.Command {
	req := batch.Request{Action: batch.ActRun}
	cmd := &cobra.Command{
		Use:   "run [JOB...] --date D",
		Short: "Run what is due and not yet done",
		Long: `Run the jobs that are due on a business date and not yet done, failed ones included.
JOB may be a pattern. With no --date, carry on with whatever was asked for before and is not done.
A rerun that was cut short is always finished too.`,
		Example: `  dayend run --date 2026-01-02
  dayend run --date 2026-01-02 --through 2026-01-31
  dayend run 'dw.*' --upstream --date 20260102`,
	}
	selectionFlags(cmd, &req.Selection)
	cmd.Flags().BoolVar(&req.Upstream, "upstream", false, "also run what the jobs depend on")
	cmd.Flags().BoolVar(&req.Downstream, "downstream", false, "also run what depends on the jobs")
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		reply, p, err := ask(cmd, req)
		if err != nil {
			return err
		}
		return conclude(cmd.OutOrStdout(), reply.Summary, p, *asJSON)
	}
	return cmd
}
