package main

import (
	"fmt"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"dayend/internal/backup"
	"dayend/internal/batch"
	"dayend/internal/project"
)

func backupCommand() *cobra.Command {
	var order backup.Order
	cmd := &cobra.Command{
		Use:   "backup [TABLE...]",
		Short: "Copy tables, their ledger and the repository to a set of Parquet files",
		Long: `Copy tables, by name or pattern or else all, from one snapshot. The batch may be running.
For a set every day, define a backup job.`,
		Example: "  dayend backup\n  dayend backup 'dw.*' --to /backup/before-upgrade",
	}
	flags := cmd.Flags()
	flags.StringVar(&order.Dir, "to", "", "a new `folder` for the set (default BACKUP/DATETIME in the home)")
	connection := flags.String("connection", project.DefaultConnection, "the database")
	reason := flags.String("reason", "", "why, for the record")
	cmd.RunE = inHome(batch.Glance, func(cmd *cobra.Command, args []string, home *batch.Home, _ *progress) error {
		c, err := connectionNamed(home.Settings, *connection)
		if err != nil {
			return err
		}
		order.Connection, order.Tables = c.Name, args
		set, err := home.Backup(cmd.Context(), order, *reason)
		if err == nil {
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %s\n", set.Dir, contents(set))
		}
		return err
	})
	return cmd
}

func contents(set *backup.Set) string {
	return fmt.Sprintf("%s, %s, %s", english.Plural(len(set.Tables), "table", ""), countRows(set.Rows()), humanize.Bytes(uint64(set.Bytes())))
}

func countRows(n int64) string { return english.Plural(int(n), "row", "") }
