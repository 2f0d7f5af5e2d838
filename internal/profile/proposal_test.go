package profile_test

import (
	"encoding/csv"
	"flag"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"dayend/internal/calendar"
	"dayend/internal/flatfile"
	"dayend/internal/pipeline"
	"dayend/internal/profile"
	"dayend/internal/project"
	"dayend/internal/task"
	"dayend/internal/warehouse"
)

// A cell is a field, and the one other spelling that a table may give it.
type cell struct{ text, meaning string }

func codes(pattern string) *rapid.Generator[cell] {
	return rapid.Map(rapid.StringMatching(pattern), func(text string) cell { return cell{text, text} })
}

func numbers(pattern string) *rapid.Generator[cell] {
	return rapid.Map(rapid.StringMatching(pattern), func(text string) cell {
		n, _ := new(big.Rat).SetString(strings.NewReplacer(",", "", " ", "").Replace(text))
		return cell{text, n.RatString()}
	})
}

func times(layout string) *rapid.Generator[cell] {
	return rapid.Map(rapid.Int64Range(0, 2e9), func(seconds int64) cell {
		text := time.Unix(seconds, 0).UTC().Format(layout)
		t, _ := time.Parse(layout, text)
		return cell{text, strings.TrimSuffix(t.Format(time.DateTime), " 00:00:00")}
	})
}

var families = []*rapid.Generator[cell]{
	codes(``), codes(`0\d{3}`), codes(`[1-6]\d{5}19[5-9]\d0[1-9]1\d{4}[\dX]`), codes(`1[3-9]\d{9}`), codes(`\+86\d{11}`), codes(`\dE\d`), codes(`[A-C]`),
	codes(`[A-Z]{2}-\d\d ?`), codes(`(NULL|null|yes|~|a, b|#x|it's|"|\\N|011|1\.10\.)`), codes(`[张王陳鑫 a-z:,\n]{1,30}`),
	numbers(`[1-3]`), numbers(`-?[1-9]\d{0,13}`), numbers(` ?-?(0|[1-9]\d{0,20})\.\d{1,19}`), numbers(`[1-9]\d?(,\d{3}){1,2}(\.\d\d)?`), numbers(`[1-9]\.\d{1,3}e-?\d`),
	times("20060102"), times("2006年1月2日"), times("02/01/2006"), times("1-2-2006 15:04"), times(time.DateTime),
}

func TestProposalLoadsItsFile(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		_ = seed.Value.Set("1")
	}
	home := t.TempDir()
	path := filepath.Join(home, "feed_20260102.csv")
	var databases task.Connections
	defer databases.Close()
	must := func(t rapid.TB, err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	}
	must(t, os.Mkdir(filepath.Join(home, "jobs"), 0o700))
	must(t, os.WriteFile(filepath.Join(home, "dayend.yaml"), nil, 0o600))
	rapid.Check(t, func(t *rapid.T) {
		header := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"ID", "acct_no", "余额", "Amount (元)", "a, b", "a b", "a_b", "null", "%", "007", "x: #y",
			"order", strings.Repeat("很长的标题", 6)}), 1, 5, rapid.ID).Draw(t, "header")
		rows := rapid.SampledFrom([]int{1, 3, 40}).Draw(t, "rows")
		records, cells := [][]string{append(header, "line")}, make([][]cell, len(header))
		for i := range header {
			mixed := rapid.OneOf(rapid.SliceOfN(rapid.SampledFrom(families), 1, 2).Draw(t, "families")...)
			cells[i] = rapid.SliceOfN(mixed, rows, rows).Draw(t, "cells")
		}
		for row := range rows {
			var record []string
			for i := range header {
				record = append(record, cells[i][row].text)
			}
			records = append(records, append(record, fmt.Sprint(row)))
		}
		var content strings.Builder
		must(t, csv.NewWriter(&content).WriteAll(records))
		must(t, os.WriteFile(path, []byte(content.String()), 0o600))

		p, err := profile.Files(t.Context(), flatfile.Input{Paths: []string{path}, Layout: flatfile.DefaultLayout(flatfile.Delimited)}, 0)
		must(t, err)
		t.Log(p.Job(path, nil))
		strict := strings.ReplaceAll(p.Job(path, nil), "action: warn", "action: stop")
		must(t, os.WriteFile(filepath.Join(home, "jobs", "feed.yaml"), []byte(strict), 0o600))
		defined, err := project.Open(home, nil)
		must(t, err)
		job := defined.Jobs[0]
		session, err := databases.Prepared(t.Context(), defined.Connections[job.Connection], "stg")
		must(t, err)
		defer session.Close()
		_, err = session.Exec(t.Context(), "drop table if exists stg.feed")
		must(t, err)
		_, err = pipeline.Run(t.Context(), session, pipeline.Load{Job: job.Name, Attempt: task.NewID(), Date: calendar.On(2026, 1, 2),
			Table: *job.Table, Files: []string{path}, Way: pipeline.Add})
		must(t, err)
		loaded, err := warehouse.Rows(t.Context(), session, "select * from stg.feed order by line")
		if must(t, err); len(loaded) != rows {
			t.Fatalf("%d rows of %d", len(loaded), rows)
		}
		for row, values := range loaded {
			for i, c := range job.Table.Columns[:len(header)] {
				got, cell := values[i].String, cells[i][row]
				same := []string{cell.text}
				if n, ok := new(big.Rat).SetString(got); ok && c.Type.IsNumber() && got != cell.text && cell.meaning != cell.text {
					got = n.RatString()
				} else if ok && c.Type.IsNumber() && c.Type.Scale > 0 { // 12 among 12.5 is 12.0
					got = n.RatString()
				}
				if !c.Type.IsText() {
					got, same = strings.TrimSuffix(got, " 00:00:00"), append(same, cell.meaning)
				}
				if !slices.Contains(same, got) && (c.Type.IsText() || got != "" || strings.TrimSpace(cell.text) != "") {
					t.Fatalf("%s %s: %q became %q", c.Name, c.Type, cell.text, values[i].String)
				}
			}
		}
	})
}
