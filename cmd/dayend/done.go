package main

import (
	"github.com/spf13/cobra"

	"dayend/internal/batch"
)

func doneCommand() *cobra.Command {
	req := batch.Request{Action: batch.ActDone}
	cmd := &cobra.Command{
		Use:     "done JOB... --date D",
		Aliases: []string{"mark-done"},
		Short:   "Mark a date as done by other means",
		Long:    "Mark a command's, script's or sql job's date as done, so that what waits for it goes on. For a table job, see skip --carry.",
		Example: `  dayend done pdm.t01_account --date 2026-01-02 --reason "step 0200 was run by hand"`,
		Args:    cobra.MinimumNArgs(1),
	}
	selectionFlags(cmd, &req.Selection)
	require(cmd, "date")
	reasonFlag(cmd, &req)
	listing(cmd, &req)
	return cmd
}
