package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"dayend/internal/batch"
)

// steering completes a command that acts on jobs, whatever their dates.
func steering(cmd *cobra.Command, action batch.Action, outcome string) *cobra.Command {
	req := batch.Request{Action: action}
	cmd.Args, cmd.ValidArgsFunction = cobra.MinimumNArgs(1), completeJobs
	if reasonFlag(cmd, &req); action == batch.ActKill {
		selectionFlags(cmd, &req.Selection)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		req.Patterns = args
		reply, p, err := ask(cmd, req)
		if err == nil && len(reply.Jobs) == 0 {
			p.Note("that changes nothing")
		}
		for _, job := range reply.Jobs {
			fmt.Fprintln(cmd.OutOrStdout(), outcome, job)
		}
		return err
	}
	return cmd
}

func holdCommand() *cobra.Command {
	return steering(&cobra.Command{
		Use:     "hold JOB...",
		Short:   "Keep jobs from starting",
		Long:    "Keep jobs from starting, on any date, until they are released. An attempt that is running goes on.",
		Example: `  dayend hold 'card.*' --reason "the card system is being upgraded"`,
	}, batch.ActHold, "held")
}

func releaseCommand() *cobra.Command {
	return steering(&cobra.Command{
		Use:     "release JOB...",
		Short:   "Let held jobs start again",
		Example: "  dayend release 'card.*'",
	}, batch.ActRelease, "released")
}

func killCommand() *cobra.Command {
	return steering(&cobra.Command{
		Use:   "kill JOB...",
		Short: "Stop running jobs",
		Long: `Stop the jobs' attempts, which then count as failed and are not retried. A table or sql job is rolled back.
A command's whole process group gets SIGTERM, and SIGKILL after 10 seconds.`,
		Example: `  dayend kill pdm.t01_account --reason "it has the wrong plan"`,
	}, batch.ActKill, "killed")
}
