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
	"dayend/internal/copybook"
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
Without --column, the table's columns serve; with no table either, the header names them and they are text.`,
		Example: `  dayend load rates.csv --into ref.rate
  dayend load acct.dat --into dw.acct --encoding gbk --delimiter '|+|' --header=false --mode history --key id --date 2026-01-02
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
		load.Table.Layout, errs[1] = layout()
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

// layoutFlags adds the flags that describe a file, and returns a function that reads them.
func layoutFlags(flags *pflag.FlagSet) func() (flatfile.Layout, error) {
	l := flatfile.DefaultLayout(flatfile.Delimited)
	flags.StringVar((*string)(&l.Format), "format", string(l.Format), "delimited, fixed or mainframe")
	flags.StringVar(&l.Encoding, "encoding", l.Encoding, "utf-8, utf-16, gbk, gb18030, big5, latin-1, or EBCDIC such as ibm037 or ibm1388")
	flags.StringVar(&l.Delimiter, "delimiter", l.Delimiter, `of any length; tab, \t and \x01 are control characters`)
	flags.StringVar(&l.RecordEnd, "record-end", "", "of any length (default a line end)")
	flags.StringVar(&l.Quote, "quote", l.Quote, "one character, or none")
	flags.StringVar(&l.Escape, "escape", "", "one character that makes the next one plain text")
	flags.BoolVar(&l.Header, "header", l.Header, "the first record names the columns; --header=false if not")
	flags.IntVar(&l.Skip, "skip", 0, "lines above the header")
	flags.BoolVar(&l.TrailingDelimiter, "trailing-delimiter", false, "every record has a delimiter after its last field")
	flags.StringArrayVar(&l.NullText, "null-text", nil, "an unquoted field that means NULL")
	flags.BoolVar(&l.Trim, "trim", false, "drop blanks around unquoted text")
	flags.StringVar((*string)(&l.LengthWord), "length-word", "", "mainframe: records start with a length that is inclusive or exclusive of itself")
	maxRecord := flags.String("max-record", "16MB", "the longest record")
	return func() (_ flatfile.Layout, err error) {
		defaults := flatfile.DefaultLayout(l.Format)
		if l.Delimiter = project.ParseSeparator(l.Delimiter); !flags.Changed("delimiter") {
			l.Delimiter = defaults.Delimiter
		}
		if !flags.Changed("quote") {
			l.Quote = defaults.Quote
		} else if l.Quote == "none" {
			l.Quote = ""
		}
		if !flags.Changed("encoding") {
			l.Encoding = defaults.Encoding
		}
		if !flags.Changed("header") {
			l.Header = defaults.Header
		}
		l.RecordEnd = project.ParseSeparator(l.RecordEnd)
		l.MaxRecord, err = project.ParseSize(*maxRecord)
		return l, err
	}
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

func describeRecord(t *project.Table, path string, isDDS bool) error {
	if path == "" {
		t.Layout.Size = project.Lay(t.Columns)
		return nil
	}
	record, err := project.ReadLayout(path, isDDS, nil)
	if e, ok := errors.AsType[*copybook.Error](err); ok {
		return fmt.Errorf("%s: %w", project.Pos{File: path, Line: e.Line}, err)
	} else if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	t.Layout.Size = record.Size
	t.Columns, err = project.Retype(record.Columns, t.Columns)
	return err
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
