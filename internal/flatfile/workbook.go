package flatfile

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"
)

// workbook is what the sheets of an xlsx file share.
type workbook struct {
	*zip.Reader
	parcel   *parcel
	tabs     []tab
	from1904 bool
	styles   []numberFormat
	texts    []byte   // the shared strings, end to end,
	ends     []uint32 // and where each ends
}

// tab is a worksheet's entry in the workbook.
type tab struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
	part  string
}

// maxPart bounds the parts that are read whole: those other than sheets and strings.
const maxPart = 64 << 20

var compoundMagic = []byte("\xD0\xCF\x11\xE0\xA1\xB1")

var errOldWorkbook = errors.New("this is an old .xls workbook, or one with a password; save it as .xlsx, with no password")

func isWorkbook(z *zip.Reader) bool {
	return slices.ContainsFunc(z.File, func(f *zip.File) bool { return f.Name == "[Content_Types].xml" })
}

func openWorkbook(s *stream) (*workbook, error) {
	whole, err := s.random()
	if err != nil {
		return nil, err
	}
	head := make([]byte, 16)
	switch n, _ := whole.ReadAt(head, 0); { // a short file is no zip
	case bytes.HasPrefix(head, compoundMagic):
		return nil, fmt.Errorf("%s: %w", s.name, errOldWorkbook)
	case n == 0:
		return nil, fmt.Errorf("%s is empty, and so is not a workbook", s.name)
	case !isZip(head):
		return nil, fmt.Errorf("%s is not a workbook: it starts with %s; if it is text, set format: delimited", s.name, plainUTF8.show(head[:n]))
	}
	z, err := s.zip()
	if err != nil {
		return nil, err
	}
	w := &workbook{Reader: z, parcel: s.parcel}
	if err := w.read(); err != nil {
		return nil, fmt.Errorf("%s: %w", s.name, err)
	}
	return w, nil
}

func (w *workbook) read() error {
	for _, f := range w.File {
		if err := w.parcel.unpacked.spend(f.UncompressedSize64); err != nil {
			return err
		}
	}
	var book struct {
		Properties struct {
			From1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Tabs []tab `xml:"sheets>sheet"`
	}
	var links struct {
		All []struct {
			ID     string `xml:"Id,attr"`
			Type   string `xml:"Type,attr"`
			Target string `xml:"Target,attr"`
		} `xml:"Relationship"`
	}
	if err := w.decode("xl/workbook.xml", &book); err != nil {
		return err
	}
	if err := w.decode("xl/_rels/workbook.xml.rels", &links); err != nil {
		return err
	}
	w.from1904 = book.Properties.From1904
	parts := map[string]string{}
	for _, link := range links.All {
		part, rooted := strings.CutPrefix(link.Target, "/")
		if !rooted {
			part = path.Join("xl", part)
		}
		if kind := path.Base(link.Type); kind == "worksheet" {
			parts[link.ID] = part
		} else {
			parts["/"+kind] = part
		}
	}
	for _, t := range book.Tabs {
		if t.part = parts[t.ID]; t.part != "" { // else it is a chart
			w.tabs = append(w.tabs, t)
		}
	}
	if err := w.readStyles(parts["/styles"]); err != nil {
		return err
	}
	return w.readStrings(parts["/sharedStrings"])
}

func (w *workbook) open(part string) (io.Reader, error) {
	for _, f := range w.File {
		if strings.EqualFold(strings.ReplaceAll(f.Name, `\`, "/"), part) {
			return unzip(f)
		}
	}
	return nil, fmt.Errorf("this is not an xlsx workbook: it lacks %s; save it as .xlsx", part)
}

func (w *workbook) decode(part string, into any) error {
	r, err := w.open(part)
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(r, maxPart))
	if err == nil {
		err = xml.Unmarshal(text, into)
	}
	if err != nil {
		return damaged("workbook's", err)
	}
	return nil
}

func (w *workbook) readStyles(part string) error {
	var styles struct {
		Formats []struct {
			ID   int    `xml:"numFmtId,attr"`
			Code string `xml:"formatCode,attr"`
		} `xml:"numFmts>numFmt"`
		Cells []struct {
			Format int `xml:"numFmtId,attr"`
		} `xml:"cellXfs>xf"`
	}
	if part == "" {
		return nil
	} else if err := w.decode(part, &styles); err != nil {
		return err
	}
	own := map[int]numberFormat{}
	for _, f := range styles.Formats {
		own[f.ID] = parseNumberFormat(f.Code)
	}
	for _, c := range styles.Cells {
		format, ok := own[c.Format]
		if !ok {
			format = builtInFormat(c.Format)
		}
		w.styles = append(w.styles, format)
	}
	return nil
}

func (w *workbook) readStrings(part string) error {
	if part == "" {
		return nil
	}
	r, err := w.open(part)
	if err != nil {
		return err
	}
	m := newMarkup(r, w.parcel.layout.MaxRecord)
	for m.next() {
		if m.opens("si") {
			w.texts = m.richText(w.texts, "si")
			if w.ends = append(w.ends, uint32(len(w.texts))); len(w.texts)+4*len(w.ends) > maxHeld {
				return fmt.Errorf("the workbook has over %d MB of different texts; save it as CSV", maxHeld>>20)
			}
		}
	}
	return m.err
}

// shared returns the string that a cell refers to.
func (w *workbook) shared(i int) (_ []byte, ok bool) {
	if i < 0 || i >= len(w.ends) {
		return nil, false
	} else if i == 0 {
		return w.texts[:w.ends[0]], true
	}
	return w.texts[w.ends[i-1]:w.ends[i]], true
}

// choose returns the named sheet or, with no name, the only one that is shown and has values.
func (w *workbook) choose(name string) (tab, error) {
	var names []string
	var found []tab
	for _, t := range w.tabs {
		names = append(names, quoted(t.Name))
		if name != "" && strings.EqualFold(strings.TrimSpace(t.Name), strings.TrimSpace(name)) {
			return t, nil
		} else if name == "" && (t.State == "" || t.State == "visible") {
			found = append(found, t)
		}
	}
	if len(found) > 1 {
		first := found[0]
		if found = slices.DeleteFunc(found, w.isEmpty); len(found) == 0 {
			return first, nil
		}
	}
	if len(found) == 1 {
		return found[0], nil
	} else if name != "" {
		return tab{}, fmt.Errorf("it has no sheet %s, but has %s", quoted(name), strings.Join(names, ", "))
	}
	return tab{}, fmt.Errorf("it has the sheets %s; set sheet to the one to load", strings.Join(names, ", "))
}

func (w *workbook) isEmpty(t tab) bool {
	rows, err := w.rows(t)
	if err == nil {
		_, err = rows.next()
	}
	return errors.Is(err, io.EOF)
}
