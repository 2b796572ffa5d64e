package decoys

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"strings"
)

const (
	officeSchemas = "http://schemas.openxmlformats.org/"
	officeTypes   = "application/vnd.openxmlformats-officedocument."
)

// officePart is a file inside an Office document. Only the main parts have a type of their own.
type officePart struct{ name, contentType, text string }

// relationship returns the text of a part that points to one other.
func relationship(kind, target string) string {
	return fmt.Sprintf(`<Relationships xmlns="%spackage/2006/relationships">`+
		`<Relationship Id="rId1" Type="%[1]sofficeDocument/2006/relationships/%s" Target=%q/></Relationships>`,
		officeSchemas, kind, target)
}

// contentTypes returns the text of the part that gives the types of the others.
func contentTypes(parts []officePart) string {
	types := `<Types xmlns="` + officeSchemas + `package/2006/content-types">` +
		`<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>`
	for _, part := range parts {
		if part.contentType != "" {
			types += fmt.Sprintf(`<Override PartName="/%s" ContentType="%s%s+xml"/>`,
				part.name, officeTypes, part.contentType)
		}
	}
	return types + "</Types>"
}

// officeDocument packs some parts, of which the first is the main one.
func officeDocument(parts ...officePart) string {
	types := officePart{name: "[Content_Types].xml", text: contentTypes(parts)}
	root := officePart{name: "_rels/.rels", text: relationship("officeDocument", parts[0].name)}
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	for _, part := range append(parts, types, root) {
		w, _ := archive.Create(part.name) // writing to memory cannot fail
		_, _ = io.WriteString(w, part.text)
	}
	_ = archive.Close()
	return packed.String()
}

// spreadsheet returns an .xlsx file with line in its first cell.
func spreadsheet(line string) string {
	const namespace = `xmlns="` + officeSchemas + `spreadsheetml/2006/main"`
	workbook := officePart{
		name:        "xl/workbook.xml",
		contentType: "spreadsheetml.sheet.main",
		text: `<workbook ` + namespace + ` xmlns:r="` + officeSchemas + `officeDocument/2006/relationships">` +
			`<sheets><sheet name="Sheet1" sheetId="1" r:id="rId1"/></sheets></workbook>`,
	}
	links := officePart{name: "xl/_rels/workbook.xml.rels", text: relationship("worksheet", "worksheets/sheet1.xml")}
	sheet := officePart{
		name:        "xl/worksheets/sheet1.xml",
		contentType: "spreadsheetml.worksheet",
		text: `<worksheet ` + namespace + `><dimension ref="A1:B2"/><sheetData><row r="1">` +
			`<c r="A1" t="inlineStr"><is><t>` + line + `</t></is></c></row></sheetData></worksheet>`,
	}
	return officeDocument(workbook, links, sheet)
}

// letter returns a .docx file with line as its one paragraph.
func letter(line string) string {
	return officeDocument(officePart{
		name:        "word/document.xml",
		contentType: "wordprocessingml.document.main",
		text: `<w:document xmlns:w="` + officeSchemas + `wordprocessingml/2006/main">` +
			`<w:body><w:p><w:r><w:t>` + line + `</w:t></w:r></w:p></w:body></w:document>`,
	})
}

// pdf returns a PDF file with line on its one page.
func pdf(line string) string {
	content := "BT /F1 12 Tf 72 720 Td (" + line + ") Tj ET"
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>",
		"<</Type/Pages/Kids[3 0 R]/Count 1>>",
		"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R" +
			"/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
		fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(content), content),
	}
	var file, offsets strings.Builder
	file.WriteString("%PDF-1.4\n")
	for i, object := range objects {
		fmt.Fprintf(&offsets, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(&file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	indexStart := file.Len()
	entries := len(objects) + 1 // the first entry is for no object
	fmt.Fprintf(&file, "xref\n0 %d\n0000000000 65535 f \n%s", entries, offsets.String())
	fmt.Fprintf(&file, "trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n", entries, indexStart)
	return file.String()
}
