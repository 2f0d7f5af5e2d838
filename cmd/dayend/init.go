package main

import (
	"cmp"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"dayend/internal/batch"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "init [DIR]",
		Short:   "Make an empty home",
		Long:    "Make an empty home in DIR, or --home, or the current folder. Files that are there already are left as they are.",
		Example: "  dayend init warehouse",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := filepath.Abs(cmp.Or(append(args, cmd.Flag("home").Value.String())...))
			if err != nil {
				return err
			}
			if err := batch.Init(dir); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is a home. Define jobs in jobs/*.yaml, put files in DATA/receive, and try: dayend check\n", dir)
			return err
		},
	}
}
