package utility

import (
	"bufio"
	"errors"
	"fmt"
	"os"
)

// exportFile is the file that rows go to. As in BTEQ, they are added to any that it has.
type exportFile struct {
	*bufio.Writer
	file  *os.File
	limit int   // of rows from each statement; 0 is none
	size  int64 // before the request that is running; below zero for a pipe
}

func (b *bteq) export(a *args) error {
	mode, bom, name, limit := fieldMode, false, "", 0
	for reset := false; a.more() || name == "" && !reset && a.err == nil; {
		switch word := a.oneOf("FILE", "DDNAME", "DD", "RESET", "REPORT", "REPORTWIDE", "DATA", "INDICDATA", "LIMIT", "OPEN", "CLOSE", "BOM", "NOBOM"); word {
		case "FILE", "DDNAME", "DD":
			name = a.value()
		case "RESET":
			reset = true
		case "DATA":
			mode = recordMode
		case "INDICDATA":
			mode = indicatorMode
		case "REPORTWIDE":
			b.width = 32765
		case "LIMIT":
			limit = a.number()
		case "BOM":
			bom = b.charset.name == "UTF8"
		}
	}
	if err := a.end(); err != nil {
		return err
	}
	err := b.exporting.close()
	if b.exporting, b.mode = nil, fieldMode; err != nil || name == "" {
		b.say(" *** Output returned to console.\n")
		return err
	}
	f, err := b.open(name, os.O_WRONLY|os.O_CREATE|os.O_APPEND)
	if err != nil {
		return err
	}
	e := &exportFile{Writer: bufio.NewWriterSize(f, 256<<10), file: f, limit: limit}
	b.exporting, b.mode = e, mode
	if err = e.begin(); bom && mode == fieldMode && e.size == 0 {
		_, err = f.WriteString("\ufeff")
	}
	b.say(" *** To reset export, type .EXPORT RESET\n")
	return err
}

// begin notes where a request's rows will start. An OS command may have added to the file since the last.
func (e *exportFile) begin() error {
	info, err := e.file.Stat()
	if err != nil {
		return err
	}
	if e.size = info.Size(); !info.Mode().IsRegular() {
		e.size = -1
	}
	return nil
}

// commit writes out a request's rows, so that an OS command finds them.
func (e *exportFile) commit() error {
	if err := e.Flush(); err != nil {
		return errors.Join(err, e.undo())
	}
	return nil
}

// undo takes back the rows of a request that has failed, unless a pipe has had them.
func (e *exportFile) undo() error {
	if e.Reset(e.file); e.size < 0 {
		return nil
	}
	if err := e.file.Truncate(e.size); err != nil {
		return fmt.Errorf("it holds rows of a request that failed: %w", err)
	}
	return nil
}

func (e *exportFile) close() error {
	if e == nil {
		return nil
	}
	return e.file.Close()
}
