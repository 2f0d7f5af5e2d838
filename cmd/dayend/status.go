package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"dayend/internal/batch"
)

func statusCommand() *cobra.Command {
	req := batch.Request{Action: batch.ActStatus}
	cmd := &cobra.Command{
		Use:     "status [JOB...]",
		Short:   "Show where the batch stands",
		Long:    "Show each job's state on a date. With no --date, show the latest date, and all that has failed, waits or is stale.",
		Example: "  dayend status\n  dayend status 'dw.*' --date 2026-01-02 --json",
	}
	selectionFlags(cmd, &req.Selection)
	asJSON := jsonFlag(cmd)
	all := cmd.Flags().Bool("all", false, "list every run, even among thousands")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		req.Brief = !*all && !*asJSON
		reply, p, err := ask(cmd, req)
		switch {
		case err != nil:
			return err
		case len(reply.Statuses)+len(reply.Omitted) == 0 && req.From == 0 && !*asJSON:
			p.Note("nothing has run yet. Try: dayend run --date YYYY-MM-DD")
		}
		err = showStatuses(cmd.OutOrStdout(), reply.Statuses, *asJSON)
		if n := reply.Omitted; len(n) > 0 {
			fmt.Fprintf(cmd.OutOrStdout(), "and %d done, %d skipped, %d waiting for others. To list them: dayend status --all\n", n["done"], n["skipped"], n["waiting"])
		}
		return err
	}
	return cmd
}
