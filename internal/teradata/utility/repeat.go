package utility

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"dayend/internal/teradata/catalog"
	"dayend/internal/teradata/session"
	"dayend/internal/teradata/syntax"
	"dayend/internal/warehouse"
)

// repeat says how often a request runs.
type repeat struct {
	times   int // 0 is once
	records int // the most that it may read; 0 is any number
	pack    int // records to a request; 0 is as PACK says
}

var once repeat

const untilEnd = math.MaxInt

func (b *bteq) repeatNext(a *args) error {
	switch b.repeat = once; {
	case a.sign("*"):
		b.repeat.times = untilEnd
	case a.got("RECS"):
		b.repeat = repeat{times: untilEnd, records: a.number()}
	case a.got("REQS") || a.hasNumber():
		b.repeat.times = a.number()
	}
	if a.got("PACK") {
		b.repeat.pack = readPack(a)
	}
	return a.end()
}

func readPack(a *args) int {
	n := a.number()
	if a.got("REQBUFLEN") {
		a.number()
	}
	return max(n, 1)
}

// again repeats the last request.
func (b *bteq) again(a *args) error {
	if b.previous.Text == "" {
		return faultf("there is no request to repeat")
	}
	if err := b.repeatNext(a); err != nil {
		return err
	}
	return b.request(b.previous)
}

// feeder runs a request for the records of the import file.
//
// Each pack of records is a request, which succeeds or fails alone. But where the request is a plain INSERT outside a
// transaction, many packs are tried as one, and the halves of a batch that fails are tried in turn. The rows, the messages
// and the status are the same either way.
type feeder struct {
	*bteq
	request session.Request
	silent  bool
	stopped bool // by REPEATSTOP, or by what dayend cannot do

	accepted, rejected int // requests
}

// pack is the records of one request.
type pack struct {
	first int // the first one's number in the file
	rows  []warehouse.Row
	bytes int
	err   *session.Failure // of the first that cannot be read
}

// Bounds on the records that are tried as one.
const batchRecords, batchBytes = 50_000, 16 << 20

func (b *bteq) feed(request session.Request, fields []catalog.Column, r repeat) error {
	began, file := time.Now(), b.importing
	parse, err := file.parser(fields, b.charset, b.logon.Settings())
	if err != nil {
		return b.reject(request.Text, err, began)
	}
	f := &feeder{bteq: b, request: request, silent: b.quiet && r != once}
	size, left := cmp.Or(r.pack, b.pack), cmp.Or(r.records, untilEnd)
	packs := 1
	if isPlainInsert(request.Text) && !b.logon.InTransaction() && !b.logon.Settings().ANSI {
		packs = max(1, batchRecords/size)
	}
	if b.errorCode, b.activityCount = 0, 0; r != once {
		b.say(" *** Starting Row %d at %s\n\n", max(file.read, file.skip), began.Format(time.ANSIC))
	}
	var batch []pack
	var held int
	var reading error
	for times := max(1, r.times); times > 0 && left > 0 && reading == nil && !f.stopped; times-- {
		var p pack
		if p, reading = file.pack(min(size, left), len(fields), parse); p.rows != nil {
			batch, left, held = append(batch, p), left-len(p.rows), held+p.bytes
		}
		if len(batch) == packs || held > batchBytes || times == 1 || left == 0 || reading != nil {
			if err := f.run(batch); err != nil {
				return err
			}
			batch, held = batch[:0], 0
		}
	}
	if errors.Is(reading, io.EOF) {
		b.say(" *** Warning: Out of data.\n")
	} else if reading != nil {
		return reading
	}
	if r != once {
		b.say(" *** Finished at input row %d at %s\n *** Total number of statements: %d,  Accepted : %d,  Rejected : %d \n\n%s\n",
			file.read, time.Now().Format(time.ANSIC), f.accepted+f.rejected, f.accepted, f.rejected, elapsed(began))
	}
	return nil
}

func (f *importFile) pack(size, fields int, parse parser) (p pack, _ error) {
	for range size {
		record, err := f.next(fields)
		if errors.Is(err, io.EOF) {
			return p, err
		} else if err != nil {
			return pack{}, err
		}
		row, err := parse(record)
		p.bytes += len(record)
		if p.first, p.rows = cmp.Or(p.first, f.read), append(p.rows, row); err == nil || p.err != nil {
			continue
		}
		code, why := errRecordLength, "The source parcel length does not match data that was defined: "+err.Error()
		if f, ok := errors.AsType[*session.Failure](err); ok {
			code, why = f.Err.Code, "The string contains an untranslatable character: "+f.Err.Msg
		}
		p.first, p.err = f.read, failure(code, 0, "%s.", why)
	}
	return p, nil
}

// isPlainInsert reports whether a request adds exactly one row for each record, or fails.
func isPlainInsert(request string) bool {
	file, err := syntax.Parse(request)
	if err != nil || len(file.Stmts) != 1 {
		return false
	}
	using, ok := file.Stmts[0].(*syntax.Using)
	if !ok {
		return false
	}
	insert, ok := using.Stmt.(*syntax.Insert)
	return ok && insert.Query == nil
}

func (f *feeder) run(batch []pack) error {
	switch {
	case len(batch) == 0 || f.stopped:
		return nil
	case len(batch) == 1:
		return f.runAlone(batch[0])
	case !slices.ContainsFunc(batch, func(p pack) bool { return p.err != nil }):
		if done, err := f.runTogether(batch); done || err != nil {
			return err
		}
	}
	if err := f.run(batch[:len(batch)/2]); err != nil {
		return err
	}
	return f.run(batch[len(batch)/2:])
}

func (f *feeder) runTogether(batch []pack) (done bool, _ error) {
	began, request := time.Now(), f.request
	for _, p := range batch {
		request.Using = append(request.Using, p.rows...)
	}
	if _, err := f.logon.Run(f.ctx, request, nil); errors.As(err, new(*session.Failure)) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	f.accepted, f.errorCode, f.activityCount = f.accepted+len(batch), 0, len(batch[len(batch)-1].rows)
	for i := 0; i < len(batch) && !f.silent; i++ {
		f.say("\n *** %s \n%s\n\n", completed(session.Result{Kind: "INSERT", Count: int64(len(batch[i].rows))}, 0), elapsed(began))
	}
	return true, nil
}

func (f *feeder) runAlone(p pack) (err error) {
	request := f.request
	request.Using = p.rows
	f.record = fmt.Sprintf(", record %d of %s", p.first, f.importing.name)
	if len(p.rows) > 1 && p.err == nil {
		f.record = fmt.Sprintf(", the %d records from record %d of %s", len(p.rows), p.first, f.importing.name)
	}
	if p.err != nil {
		err = f.reject(request.Text, p.err, time.Now())
	} else {
		err = f.submit(request, f.silent)
	}
	if f.record = ""; f.errorCode == 0 {
		f.accepted++
		return err
	}
	f.rejected++
	f.stopped = f.repeatStop || f.unheeded || slices.Contains(hopeless, f.errorCode)
	return err
}

// hopeless are the errors that every record would meet: of syntax, and of a missing database, table or column.
var hopeless = []int{errSyntax, 3707, 3802, 3807, 3810, 3812, 3813, 5628}
