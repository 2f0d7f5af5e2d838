package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/pflag"

	"dayend/internal/copybook"
	"dayend/internal/flatfile"
	"dayend/internal/project"
)

// yamlFlag is a flag whose value is written as in a job.
type yamlFlag string

func (f *yamlFlag) String() string        { return string(*f) }
func (f *yamlFlag) Type() string          { return "yaml" }
func (f *yamlFlag) Set(text string) error { *f = yamlFlag(text); return nil }

// layoutFlags adds the flags that describe a file, and returns a function that
// reads them. The first file's name may decide the format.
func layoutFlags(flags *pflag.FlagSet) func(files ...string) (flatfile.Layout, error) {
	l := flatfile.DefaultLayout(flatfile.Delimited)
	format := flags.String("format", "", "delimited, fixed, mainframe, dbase, xlsx, jsonl or parquet (default by the name's ending, else delimited)")
	flags.StringVar(&l.Members, "members", "", "a `pattern` for the files to read in a zip or tar archive")
	flags.StringVar(&l.Sheet, "sheet", "", "the sheet of a workbook (default the only one in use)")
	flags.StringVar(&l.Encoding, "encoding", l.Encoding, "utf-8, utf-16, gbk, gb18030, big5, latin-1, or EBCDIC such as ibm037 or ibm1388")
	flags.StringVar(&l.Delimiter, "delimiter", l.Delimiter, `of any length; tab, \t and \x01 are control characters`)
	flags.StringVar(&l.RecordEnd, "record-end", "", "of any length (default a line end)")
	flags.StringVar(&l.Quote, "quote", l.Quote, "one character, or none")
	flags.StringVar(&l.Escape, "escape", "", "one character that makes the next one plain text")
	flags.BoolVar(&l.Header, "header", l.Header, "the first record names the columns; --header=false if not")
	flags.IntVar(&l.Skip, "skip", 0, "lines above the header")
	flags.IntVar(&l.Trailer, "trailer", 0, "records at the end that are not data")
	var count yamlFlag
	flags.Var(&count, "count", "the `place` where the trailer counts the records: '{field: 2}' or '{at: 3, width: 10}'")
	flags.BoolVar(&l.CountAll, "count-all", false, "that count includes the header and the trailer")
	flags.BoolVar(&l.TrailingDelimiter, "trailing-delimiter", false, "every record has a delimiter after its last field")
	flags.StringArrayVar(&l.NullText, "null-text", nil, "an unquoted field that means NULL")
	flags.BoolVar(&l.Trim, "trim", false, "drop blanks around unquoted text")
	flags.BoolVar(&l.DecimalComma, "decimal-comma", false, "numbers are written as 1.234,50")
	flags.StringVar((*string)(&l.LengthWord), "length-word", "", "mainframe: records start with a length that is inclusive or exclusive of itself")
	flags.IntVar(&l.Size, "record-size", 0, "mainframe: bytes in a record, if more than its fields have")
	flags.IntVar(&l.SkipBytes, "skip-bytes", 0, "mainframe: bytes before the first record")
	flags.IntVar(&l.TrailerBytes, "trailer-bytes", 0, "mainframe: bytes after the last record")
	maxRecord := flags.String("max-record", "16MB", "the longest record")
	maxUnpacked := flags.String("max-unpacked", "256GB", "the most that a compressed file or an archive may unpack to")
	return func(files ...string) (flatfile.Layout, error) {
		l.Format = cmp.Or(flatfile.Format(*format), project.FormatOf(cmp.Or(files...), l.Members))
		defaults := flatfile.LayoutOf(l.Format, cmp.Or(files...), l.Members)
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
		var errs [3]error
		l.MaxRecord, errs[0] = project.ParseSize(*maxRecord)
		l.MaxUnpacked, errs[1] = project.ParseSize(*maxUnpacked)
		if count != "" {
			errs[2] = project.ParseCount(string(count), &l)
		}
		return l, errors.Join(errs[:]...)
	}
}

// describeRecord gives a mainframe file's columns their places.
func describeRecord(t *project.Table, path string, isDDS bool) (err error) {
	var record copybook.Layout
	if path == "" {
		record.Size = project.Lay(t.Columns)
	} else if record, err = project.ReadLayout(path, isDDS, nil); err != nil {
		at := project.Pos{File: path}
		if e, ok := errors.AsType[*copybook.Error](err); ok {
			at.Line = e.Line
		}
		return fmt.Errorf("%s: %w", at, err)
	} else if t.Columns, err = project.Retype(record.Columns, t.Columns); err != nil {
		return err
	}
	if l := &t.Layout; l.Size == 0 {
		l.Size = record.Size
	} else if l.Size < record.Size {
		return fmt.Errorf("--record-size is %d, but the fields have %d bytes", l.Size, record.Size)
	}
	return nil
}
