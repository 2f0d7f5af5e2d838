package main

import (
	"github.com/spf13/cobra"

	"dayend/internal/batch"
)

func triggerCommand() *cobra.Command {
	req := batch.Request{Action: batch.ActTrigger}
	cmd := &cobra.Command{
		Use:   "trigger JOB... --date D",
		Short: "Have serve start a date, without waiting for it",
		Long: `Have serve start the jobs' date as soon as their upstreams allow, with no need for a control file, a marker or the clock.
What depends on them follows. A failed run is tried again; with no --date, all of the jobs' that are not done.`,
		Example: "  dayend trigger ods.rates --date 2026-01-02\n  dayend trigger pdm.t01_account",
		Args:    cobra.MinimumNArgs(1),
	}
	selectionFlags(cmd, &req.Selection)
	reasonFlag(cmd, &req)
	listing(cmd, &req)
	return cmd
}
