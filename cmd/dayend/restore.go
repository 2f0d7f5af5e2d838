package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"dayend/internal/backup"
	"dayend/internal/batch"
)

func restoreCommand() *cobra.Command {
	var r batch.Restoration
	cmd := &cobra.Command{
		Use:   "restore SET [TABLE...]",
		Short: "Put tables back from a backup set",
		Long: `Verify a set, and replace its tables, or those named, all or none. Runs whose rows are then gone become stale,
the exit status is 3, and the rerun that brings the tables up to date is printed.`,
		Example: `  dayend restore BACKUP/ops.backup/20260102 --verify
  dayend restore BACKUP/ops.backup/20260102 dw.customer --yes
  dayend restore /backup/20260102 --home /new/home`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := cmd.Flags()
	verify := flags.Bool("verify", false, "only check the set's files and read every row; needs no home")
	flags.BoolVar(&r.Yes, "yes", false, "replace tables that are there")
	flags.StringVar(&r.Connection, "connection", "", "the database (default: the one that the set came from)")
	flags.BoolVar(&r.Repository, "repository", false, "restore no table, only what the repository has lost")
	flags.StringVar(&r.Reason, "reason", "", "why, for the record")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if r.Set, r.Tables = args[0], args[1:]; *verify {
			return verifySet(cmd, r)
		}
		if r.Repository && len(r.Tables) > 0 {
			return batch.Usagef("--repository restores no table, so name none")
		}
		dir, err := findHome(cmd)
		if err != nil {
			return err
		}
		done, err := batch.Restore(cmd.Context(), dir, r, newProgress(cmd.ErrOrStderr()))
		if err != nil && !errors.Is(err, batch.ErrUnconfirmed) {
			return err
		}
		if err := cmp.Or(printChanges(cmd.OutOrStdout(), done.Changes), err); err != nil {
			return err
		}
		return printRestored(cmd.OutOrStdout(), done)
	}
	return cmd
}

func verifySet(cmd *cobra.Command, r batch.Restoration) error {
	set, err := backup.Open(r.Set)
	if err != nil {
		return err
	}
	if err := set.Narrow(r.Tables); err != nil {
		return batch.Usagef("%w", err)
	}
	if err := set.Verify(cmd.Context()); err != nil {
		return err
	}
	if err := set.ReadAll(cmd.Context()); err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s is sound: %s, taken %s\n", set.Dir, contents(set), set.Taken.Format(time.DateTime))
	return err
}

func printChanges(w io.Writer, changes []backup.Change) error {
	rows := make([][]string, len(changes))
	for i, c := range changes {
		if rows[i] = []string{"create", c.Table.String(), countRows(c.Rows), ""}; c.Replaces {
			rows[i][0] = "replace"
		}
		if len(c.Drops) > 0 {
			rows[i][3] = "without the newer columns " + strings.Join(c.Drops, ", ")
		}
	}
	return printColumns(w, rows, nil)
}

// printRestored says what is left to do, and returns the exit status.
func printRestored(w io.Writer, done batch.Restored) error {
	set := done.Set
	fmt.Fprintf(w, "restored the set taken %s\n", set.Taken.Format(time.DateTime))
	if len(done.Changes) == 0 {
		fmt.Fprintln(w, "The set cannot know which commands and sql jobs have run since. Mark them with dayend done, or they will run again.")
	}
	if set.Objects != nil && slices.ContainsFunc(done.Changes, func(c backup.Change) bool { return !c.Replaces }) {
		fmt.Fprintf(w, "Tables that were created have no views, indexes or grants. Those that they had are in %s\n", filepath.Join(set.Dir, set.Objects.Path))
	}
	if len(done.Unowned) > 0 {
		fmt.Fprintf(w, "No job is known to write %s. Whatever has written there since must do so again.\n", strings.Join(done.Unowned, ", "))
	}
	if len(done.Stale) == 0 {
		return nil
	}
	var rows [][]string
	for _, s := range done.Stale {
		row := []string{"stale", s.Job, fmt.Sprintf("%s through %s", s.From, s.Through), ""}
		if s.SideEffects {
			row[3] = "skip it first if it must not run again"
		}
		rows = append(rows, row)
	}
	if err := printColumns(w, rows, nil); err != nil {
		return err
	}
	fmt.Fprintln(w, "To bring the tables up to date:", done.Rerun())
	return exitError(exitWaiting)
}
