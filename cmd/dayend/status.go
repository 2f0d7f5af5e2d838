package main

import (
	"github.com/spf13/cobra"

	"dayend/internal/batch"
)

func statusCommand() *cobra.Command {
	var s batch.Selection
	cmd := &cobra.Command{
		Use:     "status [JOB...]",
		Short:   "Show where the batch stands",
		Long:    "Show each job's state on a date. With no --date, show the latest date, and all that has failed, waits or is stale.",
		Example: "  dayend status\n  dayend status 'dw.*' --date 2026-01-02 --json",
	}
	selectionFlags(cmd, &s)
	asJSON := jsonFlag(cmd)
	cmd.RunE = inHome(batch.Glance, func(cmd *cobra.Command, _ []string, home *batch.Home, p *progress) error {
		statuses, err := home.Status(cmd.Context(), s)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd.OutOrStdout(), statuses)
		case len(statuses) == 0 && s.From == 0:
			p.Note("nothing has run yet. Try: dayend run --date YYYY-MM-DD")
		}
		return printStatuses(cmd.OutOrStdout(), statuses)
	})
	return cmd
}
