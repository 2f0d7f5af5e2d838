package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dayend/internal/batch"
	"dayend/internal/flatfile"
	"dayend/internal/ledger"
	"dayend/internal/project"
	"dayend/internal/schema"
	"dayend/internal/task"
)

func loadCommand() *cobra.Command {
	var load batch.FileLoad
	cmd := &cobra.Command{
		Use:   "load FILE... --into TABLE",
		Short: "Load files into a table, with no job",
		Long: `Load files into a table, all or nothing. The flags are a load job's keys. The files stay where they are.
Without --column, the table's columns serve; with no table either, the file names them, and they have its types or are text.`,
		Example: `  dayend load rates.csv --into ref.rate
  dayend load acct.dat --into dw.acct --encoding gbk --delimiter '|+|' --header=false --mode history --key id --date 2026-01-02
  dayend load limits.xlsx --into ref.limit --sheet 2026 --skip 1
  dayend load day.zip --into stg.trade --members '*.dbf' --encoding gbk
  dayend load branch.txt --into ref.branch --format fixed --column 'code:char(4):4' --column 'name:varchar(20):40'`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	into := flags.String("into", "", "the `table`, made if it is missing")
	require(cmd, "into")
	connection := flags.String("connection", project.DefaultConnection, "a connection in dayend.yaml")
	flags.Var(dateFlag{&load.Date}, "date", "the business date (default today)")
	flags.BoolVar(&load.Replace, "replace", false, "first take back what earlier loads brought for the date")
	layout := layoutFlags(flags)
	rule := ruleFlags(flags, &load.Table)
	flags.Int64Var(&load.Table.MaxRejects, "max-rejects", 0, "how many bad records to set aside before failing")
	columns := flags.StringArray("column", nil, "one of the file's columns, in order: `NAME:TYPE`, then :WIDTH or :DATE_FORMAT or both")
	cobol := flags.String("copybook", "", "a COBOL copybook `file` that gives a mainframe file's columns; --column changes their types")
	dds := flags.String("dds", "", "an AS/400 field listing `file` that does")
	cmd.MarkFlagsMutuallyExclusive("copybook", "dds")
	asJSON := jsonFlag(cmd)

	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		var errs [5]error
		if load.Files = args; *into != "" {
			load.Table.Name, errs[0] = schema.ParseTable(*into)
		}
		if *cobol+*dds != "" && !flags.Changed("format") {
			cobra.CheckErr(flags.Set("format", string(flatfile.Mainframe)))
		}
		load.Table.Layout, errs[1] = layout(args...)
		if load.Table.Columns, errs[2] = parseColumns(*columns); errs[2] == nil && load.Table.Layout.Format == flatfile.Mainframe {
			errs[2] = describeRecord(&load.Table, *cobol+*dds, *dds != "")
		}
		errs[3] = rule()
		if load.Table.MaxRejects < 0 {
			errs[4] = fmt.Errorf("--max-rejects is 0 or more, not %d", load.Table.MaxRejects)
		}
		return errors.Join(errs[:]...)
	}
	cmd.RunE = inHome(batch.Glance, func(cmd *cobra.Command, _ []string, home *batch.Home, p *progress) (err error) {
		if load.Connection, err = connectionNamed(home.Settings, *connection); err != nil {
			return err
		}
		load.Table.Layout.Zone = home.Timezone
		p.Expect(1)
		entry, before, err := home.LoadFiles(cmd.Context(), load)
		if p.stop(); err == nil && !before {
			home.Advise(cmd.Context(), load, entry)
		}
		switch {
		case err != nil:
			return err
		case *asJSON:
			return printJSON(cmd.OutOrStdout(), struct {
				Table  string `json:"table"`
				Date   string `json:"date"`
				Before bool   `json:"loaded_before"`
				ledger.Counts
			}{entry.Table, entry.Date.String(), before, entry.Counts})
		case before:
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s has had this input since %s; nothing was changed\n", entry.Table, entry.Date)
		default:
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s %s: %s, in %s\n", entry.Table, entry.Date, task.Account(entry.Counts), duration(time.Since(p.began)))
		}
		return err
	})
	return cmd
}

// ruleFlags adds the flags that say how rows change the table, and returns a function that reads them into it.
func ruleFlags(flags *pflag.FlagSet, t *project.Table) func() error {
	mode := flags.String("mode", "full", "full, append, upsert, compare or history")
	flags.StringSliceVar(&t.Rule.Key, "key", nil, "the `columns` that identify a row")
	current := flags.String("current", "", "history: a `table` for the open versions")
	flags.BoolVar(&t.Rule.Delta, "delta", false, "history: a missing key stays open")
	flags.StringVar(&t.Rule.DeletedWhen, "deleted-when", "", "a `condition` that marks a row as deleted")
	flags.StringSliceVar(&t.Rule.Ignore, "ignore", nil, "history: `columns` whose change makes no version")
	flags.StringVar(&t.Rule.DateColumn, "date-column", "", "append: the `column` with the rows' own business date")
	onNew := flags.String("on-new-column", "refuse", "refuse or add")
	flags.BoolVar(&t.AllowEmpty, "allow-empty", false, "accept a snapshot with no rows")
	return func() error {
		var errs [3]error
		t.Rule.Mode, errs[0] = project.ParseMode(*mode)
		if *current != "" {
			t.Rule.Current, errs[1] = schema.ParseTable(*current)
		}
		if t.AddColumns = *onNew == "add"; !t.AddColumns && *onNew != "refuse" {
			errs[2] = fmt.Errorf("--on-new-column is refuse or add, not %q", *onNew)
		}
		return errors.Join(errs[:]...)
	}
}

func parseColumns(specs []string) (columns schema.Columns, err error) {
	for _, spec := range specs {
		name, rest, typed := strings.Cut(spec, ":")
		typeName, rest, _ := strings.Cut(rest, ":")
		c := schema.Column{Name: strings.ToLower(name), Type: schema.Text, Format: rest}
		if typed {
			if c.Type, err = schema.ParseType(typeName); err != nil {
				return nil, fmt.Errorf("--column %s: %w", name, err)
			}
		}
		first, format, _ := strings.Cut(rest, ":")
		if width, err := strconv.Atoi(first); err == nil {
			c.Width, c.Format = width, format
		}
		columns = append(columns, c)
	}
	return columns, nil
}
