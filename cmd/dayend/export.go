package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"dayend/internal/batch"
	"dayend/internal/export"
	"dayend/internal/project"
	"dayend/internal/schema"
)

func exportCommand() *cobra.Command {
	var o export.Order
	cmd := &cobra.Command{
		Use:   "export FILE (--table TABLE | --select QUERY)",
		Short: "Write a table or a query to a file, with no job",
		Long: `Write a table or a query to a file, whole or not at all. The flags are an export job's keys.
The name's ending gives the format (.dbf, .xlsx, .parquet, .jsonl) and any compression (.gz, .zst, .zip).`,
		Example: `  dayend export rates.xlsx --table ref.rate
  dayend export acct.dat.gz --select 'select * from dw.acct order by id' --encoding gbk --delimiter '|+|' --header=false --marker .ok
  dayend export branch.txt --table ref.branch --format fixed --column code::4 --column opened::8:YYYYMMDD
  dayend export 'txn_{piece}.csv' --table dw.txn --split 2GB`,
		Args: cobra.ExactArgs(1),
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	table := flags.String("table", "", "the `table` to write")
	flags.StringVar(&o.Select, "select", "", "the `query` to write")
	connection := flags.String("connection", project.DefaultConnection, "a connection in dayend.yaml")
	flags.Var(dateFlag{&o.Date}, "date", "the business date, for :date and {date} (default today)")
	reading := pflag.NewFlagSet("", pflag.ContinueOnError)
	layout := layoutFlags(reading)
	for name := range strings.FieldsSeq("format encoding delimiter record-end quote escape header trailing-delimiter null-text sheet max-record") {
		flags.AddFlag(reading.Lookup(name))
	}
	flags.Lookup("format").Usage = "delimited, fixed, dbase, xlsx, jsonl or parquet (default: as the name ends)"
	flags.Lookup("sheet").Usage = "xlsx: the sheet's `name`"
	columns := flags.StringArray("column", nil, "one of the file's columns, in order: `NAME`, then :TYPE or a bare :, then :WIDTH or :DATE_FORMAT or both")
	flags.BoolVar(&o.BOM, "bom", false, "start with a byte order mark, by which Excel knows UTF-8")
	formulas := flags.String("formulas", "", "refuse or keep text that a spreadsheet would run (default: refuse in .csv and .tsv)")
	split := flags.String("split", "", "the most in one piece, such as 2GB or '1000000 rows'; FILE then has {piece}")
	flags.StringVar((*string)(&o.Marker), "marker", "", "the `name` of a control file or marker to write last, or just its ending, such as .ok")
	asJSON := jsonFlag(cmd)

	cmd.PreRunE = func(_ *cobra.Command, args []string) error {
		var errs [7]error
		var name string
		name, errs[0] = project.ParsePieces(filepath.Base(args[0]))
		o.File = project.FilePattern(name)
		o.Folder, errs[1] = filepath.Abs(filepath.Dir(args[0]))
		if *table != "" {
			o.Table, errs[2] = schema.ParseTable(*table)
		}
		o.Layout, errs[3] = layout(name)
		o.Columns, errs[4] = parseExportColumns(*columns)
		if errs[5] = o.SetFormulas(*formulas); *split != "" {
			o.Split, errs[6] = project.ParseSplit(*split)
		}
		return errors.Join(errs[:]...)
	}
	cmd.RunE = inHome(batch.Glance, func(cmd *cobra.Command, _ []string, home *batch.Home, p *progress) error {
		from, err := connectionNamed(home.Settings, *connection)
		if err != nil {
			return err
		}
		p.Expect(1)
		result, err := home.ExportFile(cmd.Context(), from, o)
		if p.stop(); err != nil {
			return err
		}
		return printExport(cmd.OutOrStdout(), result, *asJSON)
	})
	return cmd
}

// parseExportColumns is parseColumns, where a column may leave its type to its source.
func parseExportColumns(specs []string) (columns schema.Columns, _ error) {
	for _, spec := range specs {
		name, rest, _ := strings.Cut(spec, ":")
		typeName, rest, _ := strings.Cut(rest, ":")
		one, err := parseColumns([]string{name + ":" + cmp.Or(typeName, "text") + ":" + rest})
		if err != nil {
			return nil, err
		}
		if typeName == "" {
			one[0].Type = schema.Type{}
		}
		columns = append(columns, one...)
	}
	return columns, nil
}

func printExport(w io.Writer, result export.Result, asJSON bool) (err error) {
	type file struct {
		File  string `json:"file"`
		Rows  int64  `json:"rows"`
		Bytes int64  `json:"bytes"`
	}
	var files []file
	var text strings.Builder
	for _, f := range result.Files {
		files = append(files, file{f.Name, f.Rows, f.Size})
		fmt.Fprintf(&text, "%s: %s written, %s\n", f.Name, humanize.Comma(f.Rows), humanize.IBytes(uint64(f.Size)))
	}
	if asJSON {
		return printJSON(w, files)
	}
	_, err = io.WriteString(w, text.String())
	return err
}
