// Package docxtest makes small Word documents for tests, and reads their text.
package docxtest

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

const (
	openXML = "http://schemas.openxmlformats.org/"
	spaces  = ` xmlns:w="` + openXML + `wordprocessingml/2006/main" xmlns:r="` + openXML + `officeDocument/2006/relationships"`
)

// Make returns a document. Each line is a paragraph, a row of a table if it has
// | between cells, the header or the footer after "header: " or "footer: ", or
// XML if it starts with <. A ¦ ends a run of text, as Word does at will.
func Make(lines ...string) []byte {
	var body, header, footer string
	for _, line := range lines {
		switch place, text, _ := strings.Cut(line, ": "); {
		case place == "header":
			header = paragraph(text)
		case place == "footer":
			footer = paragraph(text)
		case strings.HasPrefix(line, "<"):
			body += line
		case strings.Contains(line, "|"):
			before, open := strings.CutSuffix(body, "</w:tbl>")
			if body = before; !open {
				body += `<w:tbl><w:tblPr><w:tblW w:w="5000" w:type="pct"/></w:tblPr><w:tblGrid>` + strings.Repeat(`<w:gridCol w:w="2000"/>`, strings.Count(line, "|")+1) + "</w:tblGrid>"
			}
			body += "<w:tr>"
			for cell := range strings.SplitSeq(line, "|") {
				body += "<w:tc>" + paragraph(cell) + "</w:tc>"
			}
			body += "</w:tr></w:tbl>"
		default:
			body += paragraph(line)
		}
	}
	kind := func(part, kind string) string {
		return `<Override PartName="/word/` + part + `.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.` + kind + `+xml"/>`
	}
	link := func(kind, target string) string {
		return `<Relationship Id="` + kind + `" Type="` + openXML + `officeDocument/2006/relationships/` + kind + `" Target="` + target + `"/>`
	}
	const links = `<Relationships xmlns="` + openXML + `package/2006/relationships">`
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, part := range [][2]string{
		{"[Content_Types].xml", `<Types xmlns="` + openXML + `package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
			kind("document", "document.main") + kind("header1", "header") + kind("footer1", "footer") + "</Types>"},
		{"_rels/.rels", links + link("officeDocument", "word/document.xml") + "</Relationships>"},
		{"word/_rels/document.xml.rels", links + link("header", "header1.xml") + link("footer", "footer1.xml") + "</Relationships>"},
		{"word/header1.xml", "<w:hdr" + spaces + ">" + header + "</w:hdr>"},
		{"word/document.xml", "<w:document" + spaces + "><w:body>" + body +
			`<w:sectPr><w:headerReference w:type="default" r:id="header"/><w:footerReference w:type="default" r:id="footer"/></w:sectPr></w:body></w:document>`},
		{"word/footer1.xml", "<w:ftr" + spaces + ">" + footer + "</w:ftr>"},
	} {
		w, _ := archive.Create(part[0]) // a buffer does not fail
		_, _ = io.WriteString(w, xml.Header+part[1])
	}
	_ = archive.Close()
	return out.Bytes()
}

func paragraph(text string) string {
	var escaped strings.Builder
	_ = xml.EscapeText(&escaped, []byte(text))
	const run = `<w:r><w:t xml:space="preserve">`
	return "<w:p>" + run + strings.ReplaceAll(escaped.String(), "¦", `</w:t></w:r><w:proofErr w:type="spellStart"/>`+run) + "</w:t></w:r></w:p>"
}

// Text returns a document's text in lines like those of Make, with ↵ for a line break and → for a tab.
func Text(data []byte) (string, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", err
	}
	var text []byte
	for _, f := range archive.File {
		r, err := f.Open()
		for decoder := xml.NewDecoder(r); err == nil; {
			var token xml.Token
			switch token, err = decoder.Token(); token := token.(type) {
			case xml.CharData:
				text = append(text, bytes.Trim(token, "\n")...)
			case xml.EndElement:
				if token.Name.Local == "tc" || token.Name.Local == "tr" {
					text = text[:len(text)-1]
				}
				text = append(text, map[string]string{"p": "\n", "tc": "|", "tr": "\n", "br": "↵", "tab": "→"}[token.Name.Local]...)
			}
		}
		if !errors.Is(err, io.EOF) {
			return "", err
		}
	}
	return string(text), nil
}
