package profile

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// distinct counts values by their hashes. When there are too many it keeps the
// smallest, whose spacing gives an estimate. Two values with one hash would
// count as a repeat, so a column is never wrongly called unique.
type distinct struct {
	hashes  []uint64
	sorted  int    // how many there were when they were last sorted
	ceiling uint64 // none above it is kept
	repeats bool
}

// estimateFrom is how many hashes a column with repeats keeps, for an error of about 1%.
const estimateFrom = 1 << 14

func (d *distinct) add(hash uint64) {
	if hash <= d.ceiling {
		d.hashes = append(d.hashes, hash)
	}
}

// settle keeps the hashes within about twice the room.
func (d *distinct) settle(room int) {
	if len(d.hashes) > min(4*d.sorted, d.sorted+room) {
		d.compact(room)
	}
}

func (d *distinct) compact(room int) {
	slices.Sort(d.hashes)
	before := len(d.hashes)
	d.hashes = slices.Compact(d.hashes)
	d.repeats = d.repeats || len(d.hashes) < before
	if len(d.hashes) > room || d.repeats && len(d.hashes) > estimateFrom {
		d.hashes = slices.Clone(d.hashes[:min(room, estimateFrom, len(d.hashes))])
		d.ceiling = d.hashes[len(d.hashes)-1]
	}
	d.sorted = len(d.hashes)
}

func (d *distinct) count() (n int64, estimated bool) {
	d.compact(math.MaxInt)
	if d.ceiling == math.MaxUint64 {
		return int64(len(d.hashes)), false
	}
	return int64(float64(len(d.hashes)) * math.MaxUint64 / float64(d.ceiling)), true
}

// Count is a value and the least number of times that it occurs.
type Count struct {
	Value string `json:"value"`
	Rows  int64  `json:"rows"`
}

// tally counts the first values that come exactly. Later ones compete for a
// slot by majority vote, which finds any that is common and may undercount it.
type tally struct {
	room  int
	first map[uint64]*entry
	votes []entry
}

type entry struct {
	Count
	hash  uint64
	cause cause
}

func (t *tally) complete() bool { return t.votes == nil }

// add counts a value that is not among the first.
func (t *tally) add(hash uint64, text string, c cause) {
	if len(t.first) < t.room {
		t.first[hash] = &entry{Count{excerpt(text), 1}, hash, c}
		return
	}
	if t.votes == nil {
		t.votes = make([]entry, t.room)
	}
	switch slot := &t.votes[uint32(hash)%uint32(t.room)]; {
	case slot.Rows == 0:
		slot.hash, slot.Rows, slot.Value = hash, 1, ""
	case slot.hash != hash:
		slot.Rows--
	default:
		if slot.Rows++; slot.Value == "" {
			slot.Value = excerpt(text)
		}
	}
}

// counts returns the values, commonest first.
func (t *tally) counts() []Count {
	var counts []Count
	for _, e := range t.first {
		counts = append(counts, e.Count)
	}
	for _, e := range t.votes {
		if e.Rows > 1 {
			counts = append(counts, e.Count)
		}
	}
	slices.SortFunc(counts, func(a, b Count) int { return cmp.Or(cmp.Compare(b.Rows, a.Rows), cmp.Compare(a.Value, b.Value)) })
	return counts
}

// mostShown is how many characters of a value are kept to be shown.
const mostShown = 60

// excerpt returns a copy of a value, or of its start.
func excerpt(text string) string {
	n := 0
	for at := range text {
		if n++; n > mostShown {
			return text[:at] + "…"
		}
	}
	return strings.Clone(text)
}
