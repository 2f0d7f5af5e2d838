// Package docx fills in a Word document's placeholders. All else in it is
// copied byte for byte, so it keeps whatever Word can express.
package docx

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

// Placeholder is {{name.column:format}}. Only the name is needed.
type Placeholder struct {
	Text         string // as it is written
	Name, Column string // in lower case
	Format       Format
}

// Template is a document with placeholders. It is safe for concurrent use.
type Template struct {
	Placeholders []*Placeholder

	archive *zip.Reader
	parts   map[*zip.File][]piece
}

// A piece is some XML, then a placeholder or a row to repeat, or neither.
type piece struct {
	xml    []byte
	holder *Placeholder
	prefix string // of the tags around holder, such as w:
	row    *row
}

// A row is a table's row that is repeated for each of a query's.
type row struct {
	span
	table   *table
	name    string
	holders []*Placeholder
	pieces  []piece
}

// A table counts its rows that are not repeated.
type table struct{ fixed int }

// maxText is the most XML, unpacked, that a template's text may have.
const maxText = 64 << 20

var textPart = regexp.MustCompile(`^word/(document|header|footer|footnotes|endnotes)\d*\.xml$`)

// Parse reads a document. A table's row is repeated if it has a placeholder whose name repeats.
func Parse(data []byte, repeats func(name string) bool) (*Template, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if bytes.HasPrefix(data, []byte("\xD0\xCF\x11\xE0")) {
		return nil, errors.New("it is an old .doc file, or has a password; save it as a plain .docx")
	} else if err != nil {
		return nil, errors.New("it is not a Word document, or is cut short; save it as .docx")
	}
	t := &Template{archive: archive, parts: map[*zip.File][]piece{}}
	size, hasBody := uint64(0), false
	for _, f := range archive.File {
		if !textPart.MatchString(f.Name) {
			continue
		}
		if size += min(f.UncompressedSize64, maxText+1); size > maxText {
			return nil, fmt.Errorf("its text unpacks to over %d MB", maxText>>20)
		}
		p := parser{repeats: repeats}
		if p.data, err = unpack(f); err == nil {
			t.parts[f], err = p.parse()
		}
		if err != nil {
			return nil, err
		}
		t.Placeholders, hasBody = append(t.Placeholders, p.holders...), hasBody || strings.Contains(f.Name, "document")
	}
	if !hasBody {
		return nil, errors.New("it is not a Word document; save it as .docx")
	}
	return t, nil
}

func unpack(f *zip.File) ([]byte, error) {
	r, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r) // zip holds it to its stated size
}

// Data gives a template its values.
type Data interface {
	// Value returns a placeholder's text: from the current row, if its name repeats.
	Value(*Placeholder) (string, error)

	// Rows makes each of a name's rows the current one, and calls write. The holders are those that will ask for it.
	Rows(name string, holders []*Placeholder, write func() error) error
}

// Fill writes the document with its values.
func (t *Template) Fill(w io.Writer, data Data) error {
	archive := zip.NewWriter(w)
	for _, f := range t.archive.File {
		pieces, ok := t.parts[f]
		if !ok {
			if err := archive.Copy(f); err != nil {
				return err
			}
			continue
		}
		part, err := archive.CreateHeader(&zip.FileHeader{Name: f.Name, Method: zip.Deflate, Modified: f.Modified})
		if err != nil {
			return err
		}
		out := bufio.NewWriter(part)
		if err := errors.Join(fill(out, pieces, data), out.Flush()); err != nil {
			return err
		}
	}
	return archive.Close()
}

func fill(w *bufio.Writer, pieces []piece, data Data) error {
	for _, p := range pieces {
		_, err := w.Write(p.xml)
		if err == nil && p.holder != nil {
			var text string
			text, err = data.Value(p.holder)
			writeText(w, text, p.prefix)
		} else if err == nil && p.row != nil {
			err = p.row.fill(w, data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *row) fill(w *bufio.Writer, data Data) error {
	written := false
	err := data.Rows(r.name, r.holders, func() error {
		written = true
		return fill(w, r.pieces, data)
	})
	if !written && r.table.fixed == 0 { // Word refuses a table with no rows
		for _, p := range r.pieces {
			_, _ = w.Write(p.xml) // Flush reports it
		}
	}
	return err
}

// writeText writes inside a text element. A character that XML cannot hold becomes U+FFFD.
func writeText(w *bufio.Writer, text, prefix string) {
	for {
		at := strings.IndexAny(text, "\r\n\t")
		if at < 0 {
			_ = xml.EscapeText(w, []byte(text)) // Flush reports it
			return
		}
		_ = xml.EscapeText(w, []byte(text[:at]))
		mark := "br"
		if text[at] == '\t' {
			mark = "tab"
		} else if strings.HasPrefix(text[at:], "\r\n") {
			at++
		}
		fmt.Fprintf(w, `</%st><%[1]s%s/><%[1]st xml:space="preserve">`, prefix, mark)
		text = text[at+1:]
	}
}
