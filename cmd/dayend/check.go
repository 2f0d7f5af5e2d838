package main

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"dayend/internal/batch"
	"dayend/internal/project"
)

type problemJSON struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "check",
		Short:   "Report every mistake in the definitions",
		Example: "  dayend check",
		Args:    cobra.NoArgs,
	}
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := inHome(batch.Inspect, func(cmd *cobra.Command, _ []string, home *batch.Home, _ *progress) error {
			if !*asJSON {
				fmt.Fprintf(cmd.OutOrStdout(), "%s, no mistakes\n", english.Plural(len(home.Jobs), "job", ""))
			}
			return nil
		})(cmd, args)
		problems, found := errors.AsType[project.Problems](err)
		if !*asJSON || err != nil && !found {
			return err
		}
		listed := make([]problemJSON, len(problems))
		for i, p := range problems {
			listed[i] = problemJSON{p.Pos.File, p.Pos.Line, p.Msg}
		}
		if err := printJSON(cmd.OutOrStdout(), listed); err != nil || !found {
			return err
		}
		return exitError(exitUsage)
	}
	return cmd
}
