package flatfile

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"dayend/internal/schema"
)

// spelledAs writes values of one column, v, with the gaps that the format allows between them.
func spelledAs(t *testing.T, f Format, random *rand.Rand, values []string) (Layout, string) {
	var records []string
	each := func(spelling, gap string) {
		for _, v := range values {
			if random.IntN(4) == 0 {
				records = append(records, gap)
			}
			records = append(records, fmt.Sprintf(spelling, v))
		}
	}
	switch l := format(f); f {
	case Delimited:
		each("%s,\"a\nb\"\n", "\r\n")
		return format(f, trailer(1), countIn(2)), fmt.Sprint("v,w\n", strings.Join(records, ""), "T,", len(values))
	case Fixed:
		each("%6sw\n", "\n")
		return l, strings.Join(records, "")
	case Mainframe:
		each("%6sw", "")
		l.Encoding, l.Size = "ibm037", 7
		return l, encoded(l.Encoding, strings.Join(records, ""))
	case DBase:
		each(" %6sw", "*     1w")
		return l, dbf(3, 0, "V C 6; W C 1", records...)
	case XLSX:
		each("%s|w", "")
		return l, xlsx("", "", append([]string{"v|w"}, records...)...)
	case JSONLines:
		each("{\"v\":%q}\n", "\n")
		return l, strings.Join(records, "")
	}
	var groups []rows
	for some := range slices.Chunk(values, 7) {
		groups = append(groups, nil)
		for _, v := range some {
			groups[len(groups)-1] = append(groups[len(groups)-1], []string{v, "w"})
		}
	}
	return format(f), parquetOf(t, "v;w", groups...)
}

// TestPlaces reads numbers as text, then as small integers: the rows that the
// second read rejects must be those that Recall gives for their places.
func TestPlaces(t *testing.T) {
	for _, f := range Formats {
		for seed := range uint64(6) {
			random := rand.New(rand.NewPCG(seed, 1))
			var in Input
			var files [3]string
			for i := range files {
				values := make([]string, random.IntN(40))
				for j := range values {
					values[j] = strconv.Itoa(random.IntN(45_000))
				}
				if i == 1 {
					values = append(values, "40000")
				}
				in.Layout, files[i] = spelledAs(t, f, random, values)
			}
			in.Paths, in.Placed = save(t, files[0], gzipped(tarred("b", files[1], "c", files[2]))), true
			typed := func(t string) Input {
				if in.Columns = columns("v " + t + ";w"); f == Fixed || f == Mainframe {
					in.Columns[0].Width, in.Columns[1].Width = 6, 1
				}
				if f == Mainframe {
					in.Columns[0].Field = &schema.Field{Size: 6, Storage: schema.Characters}
					in.Columns[1].Field = &schema.Field{At: 6, Size: 1, Storage: schema.Characters}
				}
				return in
			}
			size := 1 + random.IntN(200)
			all, small := read(typed("text"), size), read(typed("smallint"), size)
			if all.err != nil || small.err != nil || len(all.rejects) > 0 || len(small.rejects) == 0 || all.totals.Checksum != checksumOf(t, in.Paths) {
				t.Fatalf("%s, seed %d: the reads give %+v and %+v", f, seed, all, small)
			}
			var large, kept []Place
			for _, row := range all.rows {
				v, _ := strconv.Atoi(strings.TrimSpace(row[0]))
				if place, _ := strconv.ParseInt(row[2], 10, 64); v > 1<<15-1 {
					large = append(large, Place(place))
				} else {
					kept = append(kept, Place(place))
				}
			}
			var recalled []Reject
			in.OnReject = func(r Reject) error { recalled = append(recalled, r); return nil }
			err := Recall(in, func(p Place) string { return map[bool]string{true: "large"}[slices.Contains(large, p)] })
			for i := range small.rejects {
				small.rejects[i].Column, small.rejects[i].Reason = "", "large"
			}
			names := []string{"a.dat", "b.dat/b", "b.dat/c"}
			if err != nil || !reflect.DeepEqual(recalled, small.rejects) || !slices.IsSorted(kept) ||
				!slices.EqualFunc(large, recalled, func(p Place, r Reject) bool { return names[p.File()] == r.File && p.Line() == r.Line }) ||
				!slices.EqualFunc(kept, small.rows, func(p Place, row []string) bool { return fmt.Sprint(p) == row[2] }) {
				t.Fatalf("%s, seed %d: the places %d are recalled as %q (%v), but rejected as %q", f, seed, large, recalled, err, small.rejects)
			}
			if records, _, err := Count(in); err != nil || records != all.totals.Records {
				t.Errorf("%s, seed %d: Count gives %d (%v), want %d", f, seed, records, err, all.totals.Records)
			}
		}
	}
}
