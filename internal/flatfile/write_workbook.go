package flatfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klauspost/compress/zip"

	"dayend/internal/schema"
)

// WorkbookWriter writes an xlsx workbook, one sheet after another. It keeps no
// rows, in memory or in scratch files, and equal rows give equal bytes.
type WorkbookWriter struct {
	archive *zip.Writer
	names   []string // of the sheets
	formats []string // of the cells' styles, from firstStyle on
	current *SheetWriter
}

// The styles that every workbook has come first: the plain one, and the header's.
const headerStyle, firstStyle = 1, 2

// NewWorkbookWriter starts a workbook. It needs a sheet before it is closed.
func NewWorkbookWriter(w io.Writer) *WorkbookWriter {
	return &WorkbookWriter{archive: zip.NewWriter(w)}
}

// CheckSheetName says why a spreadsheet would not take a name.
func CheckSheetName(name string) error {
	if n := len(utf16.Encode([]rune(name))); n < 1 || n > 31 || strings.ContainsAny(name, `:\/?*[]`) ||
		strings.ContainsFunc(name, unicode.IsControl) || strings.Trim(name, "'") != name {
		return fmt.Errorf(`%q cannot name a sheet: write 1 to 31 characters, with none of :\/?*[] and no ' at either end`, name)
	}
	return nil
}

// AddSheet ends the sheet before, and starts one. A header has each column's
// title, or else its name, and stays in view.
func (w *WorkbookWriter) AddSheet(name string, columns schema.Columns, header bool) (*SheetWriter, error) {
	switch err := CheckSheetName(name); {
	case err != nil:
		return nil, err
	case slices.ContainsFunc(w.names, func(other string) bool { return strings.EqualFold(other, name) }):
		return nil, fmt.Errorf("there are two sheets named %q", name)
	case len(columns) > sheetWidth:
		return nil, fmt.Errorf("there are %d columns, and a sheet holds %d", len(columns), sheetWidth)
	}
	if err := w.current.end(); err != nil {
		return nil, err
	}
	w.names = append(w.names, name)
	part, err := w.archive.Create(fmt.Sprintf("xl/worksheets/sheet%d.xml", len(w.names)))
	if err != nil {
		return nil, err
	}
	w.current = newSheetWriter(w, part, columns, header)
	return w.current, nil
}

// style returns the number of the style that shows a value in a format.
func (w *WorkbookWriter) style(format string) int {
	if !slices.Contains(w.formats, format) {
		w.formats = append(w.formats, format)
	}
	return firstStyle + slices.Index(w.formats, format)
}

const (
	xmlHead      = `<?xml version="1.0" encoding="UTF-8" standalone="yes"?>` + "\n"
	openXML      = "http://schemas.openxmlformats.org/"
	sheetSpace   = `xmlns="` + openXML + `spreadsheetml/2006/main"`
	linkTypes    = openXML + "officeDocument/2006/relationships"
	contentTypes = "application/vnd.openxmlformats-"
)

// Close ends the workbook. It leaves the underlying writer open.
func (w *WorkbookWriter) Close() error {
	if w.current == nil {
		return errors.New("a workbook needs a sheet")
	}
	if err := w.current.end(); err != nil {
		return err
	}
	override := func(part, kind string) string {
		return `<Override PartName="/xl/` + part + `" ContentType="` + contentTypes + `officedocument.spreadsheetml.` + kind + `+xml"/>`
	}
	link := func(id int, kind, target string) string {
		return fmt.Sprintf(`<Relationship Id="rId%d" Type="%s/%s" Target="%s"/>`, id, linkTypes, kind, target)
	}
	linked := func(links string) string {
		return `<Relationships xmlns="` + openXML + `package/2006/relationships">` + links + `</Relationships>`
	}
	var overrides, links, sheets strings.Builder
	for i, name := range w.names {
		part := fmt.Sprintf("worksheets/sheet%d.xml", i+1)
		overrides.WriteString(override(part, "worksheet"))
		links.WriteString(link(i+1, "worksheet", part))
		fmt.Fprintf(&sheets, `<sheet name="%s" sheetId="%d" r:id="rId%[2]d"/>`, appendCellText(nil, []byte(name)), i+1)
	}
	for _, part := range [][2]string{
		{"[Content_Types].xml", `<Types xmlns="` + openXML + `package/2006/content-types">` +
			`<Default Extension="rels" ContentType="` + contentTypes + `package.relationships+xml"/>` +
			`<Default Extension="xml" ContentType="application/xml"/>` +
			override("workbook.xml", "sheet.main") + override("styles.xml", "styles") + overrides.String() + `</Types>`},
		{"_rels/.rels", linked(link(1, "officeDocument", "xl/workbook.xml"))},
		{"xl/_rels/workbook.xml.rels", linked(links.String() + link(len(w.names)+1, "styles", "styles.xml"))},
		{"xl/workbook.xml", `<workbook ` + sheetSpace + ` xmlns:r="` + linkTypes + `"><bookViews><workbookView/></bookViews>` +
			`<sheets>` + sheets.String() + `</sheets></workbook>`},
		{"xl/styles.xml", w.styles()},
	} {
		to, err := w.archive.Create(part[0])
		if err != nil {
			return err
		}
		if _, err := io.WriteString(to, xmlHead+part[1]); err != nil {
			return err
		}
	}
	return w.archive.Close()
}

func (w *WorkbookWriter) styles() string {
	const (
		firstOwn = 164 // the formats below are built in
		font     = `<sz val="11"/><name val="Calibri"/></font>`
		plain    = `<xf numFmtId="0" fontId="0" fillId="0" borderId="0"/>`
	)
	var formats, cells strings.Builder
	for i, format := range w.formats {
		fmt.Fprintf(&formats, `<numFmt numFmtId="%d" formatCode="%s"/>`, firstOwn+i, format)
		fmt.Fprintf(&cells, `<xf numFmtId="%d" fontId="0" fillId="0" borderId="0" applyNumberFormat="1"/>`, firstOwn+i)
	}
	return fmt.Sprintf(`<styleSheet `+sheetSpace+`><numFmts count="%d">%s</numFmts>`+
		`<fonts count="2"><font>`+font+`<font><b/>`+font+`</fonts>`+
		`<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>`+
		`<borders count="1"><border/></borders><cellStyleXfs count="1">`+plain+`</cellStyleXfs>`+
		`<cellXfs count="%d">`+plain+`<xf numFmtId="49" fontId="1" fillId="0" borderId="0" applyFont="1"/>%s</cellXfs>`+
		`<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`,
		len(w.formats), formats.String(), firstStyle+len(w.formats), cells.String())
}
