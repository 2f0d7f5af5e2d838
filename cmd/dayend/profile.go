package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dayend/internal/batch"
	"dayend/internal/flatfile"
	"dayend/internal/profile"
	"dayend/internal/project"
	"dayend/internal/schema"
)

func profileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "profile FILE...|TABLE",
		Short: "Describe a file or a table, and propose its columns and checks",
		Long: `Describe each column of files or of a table, flag garbled Chinese, and propose a definition that the data bears out.
A file takes the layout flags of dayend load, and needs no home.`,
		Example: `  dayend profile customer_20260102.csv
  dayend profile acct_20260102.dat --encoding gbk --delimiter '|+|' --header=false --yaml > jobs/acct.yaml
  dayend profile stg.customer --json`,
		Args: cobra.MinimumNArgs(1),
	}
	keys := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := cmd.Flags()
	flags.SortFlags, keys.SortFlags = false, false
	layout := layoutFlags(keys)
	cobol := keys.String("copybook", "", "a COBOL copybook `file` that gives a mainframe file's columns")
	dds := keys.String("dds", "", "an AS/400 field listing `file` that does")
	flags.AddFlagSet(keys)
	columns := flags.StringArray("column", nil, "one of the file's columns, in order, as for dayend load; `NAME` or NAME:text leaves its type to be found")
	connection := flags.String("connection", project.DefaultConnection, "the table's connection")
	asYAML, asJSON := flags.Bool("yaml", false, "print only the definition"), jsonFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("copybook", "dds")
	cmd.MarkFlagsMutuallyExclusive("yaml", "json")

	var file project.Table
	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		var errs [2]error
		if *cobol+*dds != "" && !flags.Changed("format") {
			cobra.CheckErr(flags.Set("format", string(flatfile.Mainframe)))
		}
		file.Layout, errs[0] = layout(args...)
		if file.Columns, errs[1] = parseColumns(*columns); errs[1] == nil && file.Layout.Format == flatfile.Mainframe {
			errs[1] = describeRecord(&file, *cobol+*dds, *dds != "")
		}
		return errors.Join(errs[:]...)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var p *profile.Profile
		var definition string
		if table, settings, ok := tableMeant(cmd, args); ok {
			on, err := connectionNamed(settings, *connection)
			if err != nil {
				return err
			}
			if p, err = batch.ProfileTable(cmd.Context(), settings, on, args[0], newProgress(cmd.ErrOrStderr()).Note); err != nil {
				return err
			}
			definition = "  # for the job that maintains " + table.String() + "\n" + p.Keys()
		} else if p, err = profile.Files(cmd.Context(), flatfile.Input{Paths: args, Layout: file.Layout, Columns: file.Columns}, 0); err != nil {
			return err
		} else {
			definition = p.Job(args[0], loadSettings(keys))
		}
		switch out := cmd.OutOrStdout(); {
		case *asJSON:
			return printJSON(out, struct {
				*profile.Profile
				Definition string `json:"definition"`
			}{p, definition})
		case *asYAML:
			fmt.Fprint(cmd.ErrOrStderr(), profileWarnings(p))
			_, err = io.WriteString(out, definition)
			return err
		default:
			return printProfile(out, p, definition)
		}
	}
	return cmd
}

// tableMeant reports whether the one argument is no file, and could be a table of a home.
func tableMeant(cmd *cobra.Command, args []string) (table schema.Table, settings project.Settings, ok bool) {
	if info, err := os.Stat(args[0]); err == nil && !info.IsDir() || len(args) > 1 {
		return table, settings, false
	}
	table, notTable := schema.ParseTable(args[0])
	dir, err := findHome(cmd)
	if err == nil {
		settings, err = project.ReadSettings(dir)
	}
	return table, settings, notTable == nil && err == nil
}

// loadSettings returns the flags that were given as the keys of load, whose names they have.
func loadSettings(flags *pflag.FlagSet) (settings []profile.Setting) {
	flags.VisitAll(func(f *pflag.Flag) {
		value := f.Value.String()
		if many, ok := f.Value.(pflag.SliceValue); ok {
			value = profile.List(many.GetSlice())
		} else if f.Value.Type() == "string" {
			value = profile.Quote(value)
		}
		if f.Changed {
			settings = append(settings, profile.Setting{Key: strings.ReplaceAll(f.Name, "-", "_"), Value: value})
		}
	})
	return settings
}

func printProfile(w io.Writer, p *profile.Profile, definition string) error {
	show := func(value string) string {
		if quoted := strconv.Quote(value); value == "" || quoted[1:len(quoted)-1] != strings.TrimSpace(value) {
			value = quoted
		}
		return runewidth.Truncate(value, 26, "…")
	}
	rows := [][]string{{"column", "type", "nulls", "distinct", "length", "least", "greatest", "commonest"}}
	for _, c := range p.Columns {
		row := []string{c.Name, c.Type, humanize.Comma(c.Nulls), humanize.Comma(c.Distinct)}
		if c.Estimated {
			row[3] = "~" + row[3]
		}
		if c.Distinct > 0 {
			var common []string
			for _, count := range c.Commonest[:min(len(c.Commonest), 3)] {
				common = append(common, fmt.Sprintf("%s (%s)", show(count.Value), humanize.Comma(count.Rows)))
			}
			length := strings.TrimPrefix(fmt.Sprintf("%d-%d", c.Shortest, c.Longest), fmt.Sprint(c.Longest, "-"))
			row = append(row, length, show(c.Least), show(c.Greatest), strings.Join(common, ", "))
		}
		rows = append(rows, row)
	}
	fmt.Fprintf(w, "%s rows\n\n", humanize.Comma(p.Rows))
	if err := printColumns(w, rows, func(column int) bool { return column >= 2 && column <= 4 }); err != nil {
		return err
	}
	if warnings := profileWarnings(p); warnings != "" {
		fmt.Fprint(w, "\n", warnings)
	}
	_, err := fmt.Fprint(w, "\n", definition)
	return err
}

func profileWarnings(p *profile.Profile) string {
	lines := p.Garbled()
	if p.Rejected > 0 {
		lines = append(lines, fmt.Sprintf("rejects, which are left out of this profile: %s. The first: %s", humanize.Comma(p.Rejected), p.FirstReject))
	}
	return strings.Join(append(lines, ""), "\n")
}
