package decoys

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"image"
	"image/jpeg"
	"image/png"
	"io"
)

// pictures returns one small image as a PNG file and as a JPEG file.
func pictures() (asPNG, asJPEG string) {
	picture := image.NewGray(image.Rect(0, 0, 16, 16))
	var pngFile, jpegFile bytes.Buffer
	_ = png.Encode(&pngFile, picture) // writing to memory cannot fail
	_ = jpeg.Encode(&jpegFile, picture, nil)
	return pngFile.String(), jpegFile.String()
}

// Diagram returns a draw.io graph of one box, which holds label.
func Diagram(label string) string {
	return `<mxGraphModel><root><mxCell id="0"/><mxCell id="1" parent="0"/>` +
		`<mxCell id="2" value="` + label + `" vertex="1" parent="1">` +
		`<mxGeometry width="120" height="60" as="geometry"/></mxCell></root></mxGraphModel>`
}

func notebook(line string) string {
	return `{"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": [` +
		`{"id": "1", "cell_type": "markdown", "metadata": {}, "source": "` + line + `"}]}` + "\n"
}

// zipArchive returns a .zip file with line in its one member.
func zipArchive(line string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	member, _ := archive.Create("note.txt") // writing to memory cannot fail
	_, _ = io.WriteString(member, line)
	_ = archive.Close()
	return packed.String()
}

// silence returns a .wav file of a tenth of a second: one channel, with 8,000 samples of 16 bits a second.
func silence() string {
	const (
		size   = 1600
		format = "\x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x80\x3e\x00\x00\x02\x00\x10\x00"
	)
	file := binary.LittleEndian.AppendUint32([]byte("RIFF"), 36+size)
	file = append(file, "WAVEfmt "+format+"data"...)
	file = binary.LittleEndian.AppendUint32(file, size)
	return string(append(file, make([]byte, size)...))
}

const (
	sqlitePageSize = 512
	// sqliteHeader starts a database of two such pages, in UTF-8. The rest of its 100 bytes are zero.
	sqliteHeader = "SQLite format 3\x00\x02\x00\x01\x01\x00\x40\x20\x20" +
		"\x00\x00\x00\x01\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00\x00" +
		"\x00\x00\x00\x01\x00\x00\x00\x04\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01"
)

// database returns an SQLite file with the table "notes", whose one row holds line.
func database(line string) string {
	header := make([]byte, 100)
	copy(header, sqliteHeader)
	schema := sqliteRow("table", "notes", "notes", byte(2), "CREATE TABLE notes (id INTEGER, body TEXT)")
	return sqlitePage(header, schema) + sqlitePage(nil, sqliteRow(byte(1), line))
}

// sqliteRow encodes bytes and strings as a record. Each length must fit one byte, so a string has at most 57.
func sqliteRow(values ...any) []byte {
	types := []byte{byte(len(values) + 1)}
	var body []byte
	for _, value := range values {
		switch value := value.(type) {
		case byte:
			types = append(types, 1)
			body = append(body, value)
		case string:
			types = append(types, byte(13+2*len(value)))
			body = append(body, value...)
		}
	}
	return append(types, body...)
}

// sqlitePage returns a table's leaf page with one row.
func sqlitePage(header, row []byte) string {
	cell := append([]byte{byte(len(row)), 1}, row...) // its size and its row id come first
	start := uint16(sqlitePageSize - len(cell))
	head := append(bytes.Clone(header), "\x0d\x00\x00\x00\x01"...) // a leaf, no free block, one cell
	head = binary.BigEndian.AppendUint16(head, start)
	head = binary.BigEndian.AppendUint16(append(head, 0), start)
	page := make([]byte, sqlitePageSize)
	copy(page, head)
	copy(page[start:], cell)
	return string(page)
}
