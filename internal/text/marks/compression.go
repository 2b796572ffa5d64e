package marks

import (
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"encoding/binary"
	"io"
	"unicode/utf8"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

// Bounds on what one view may make the decompressors do.
const (
	maxInflated      = 4 << 20
	maxDictionary    = 64 << 20 // a stream may ask for any amount of memory
	maxInflatedViews = 8
	triesPerFormat   = 24
)

// compressionFormats are those that start with a magic number. inflate is given the data from there on.
var compressionFormats = []struct {
	magic   string
	inflate func(stream []byte) []byte
}{
	{"\x1f\x8b\x08", inflateGzip},
	{"\x78\x01", inflateZlib},
	{"\x78\x9c", inflateZlib},
	{"\x78\xda", inflateZlib},
	{"BZh", inflateBzip2},
	{"\xfd7zXZ\x00", inflateXZ},
	{"\x28\xb5\x2f\xfd", inflateZstd},
	{"PK\x03\x04", inflateZipEntry},
}

// inflate tries each format wherever its magic number occurs, and the formats
// that have none at the start of each piece.
func inflate(data []byte) [][]byte {
	var views [][]byte
	keep := func(plain []byte) {
		if len(plain) >= Window && len(views) < maxInflatedViews {
			views = append(views, plain)
		}
	}
	for _, format := range compressionFormats {
		rest := data
		for range triesPerFormat {
			start := bytes.Index(rest, []byte(format.magic))
			if start < 0 {
				break
			}
			keep(format.inflate(rest[start:]))
			rest = rest[start+len(format.magic):]
		}
	}
	const worthTrying = 64
	for _, piece := range bytes.SplitN(data, []byte(blankLine), triesPerFormat) {
		if len(piece) >= worthTrying && !utf8.Valid(piece) {
			keep(inflateRaw(piece))
			keep(readInflated(brotli.NewReader(bytes.NewReader(piece))))
		}
	}
	return views
}

// readInflated returns the start of what a decompressor gives. A stream that is cut or corrupt gives what it can.
func readInflated(reader io.Reader) []byte {
	plain, _ := io.ReadAll(io.LimitReader(reader, maxInflated))
	return plain
}

func inflateRaw(stream []byte) []byte { return readInflated(flate.NewReader(bytes.NewReader(stream))) }

func inflateBzip2(stream []byte) []byte {
	return readInflated(bzip2.NewReader(bytes.NewReader(stream)))
}

func inflateGzip(stream []byte) []byte {
	reader, err := gzip.NewReader(bytes.NewReader(stream))
	if err != nil {
		return nil
	}
	return readInflated(reader)
}

func inflateZlib(stream []byte) []byte {
	reader, err := zlib.NewReader(bytes.NewReader(stream))
	if err != nil {
		return nil
	}
	return readInflated(reader)
}

func inflateXZ(stream []byte) []byte {
	reader, err := xz.NewReader(bytes.NewReader(stream), maxDictionary)
	if err != nil {
		return nil
	}
	return readInflated(reader)
}

func inflateZstd(stream []byte) []byte {
	reader, err := zstd.NewReader(bytes.NewReader(stream),
		zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxDictionary))
	if err != nil {
		return nil
	}
	defer reader.Close()
	return readInflated(reader)
}

// inflateZipEntry reads one file of a zip archive, from its local header.
func inflateZipEntry(entry []byte) []byte {
	const fixedHeader = 30
	if len(entry) <= fixedHeader {
		return nil
	}
	nameLength := int(binary.LittleEndian.Uint16(entry[26:]))
	extraLength := int(binary.LittleEndian.Uint16(entry[28:]))
	return inflateRaw(entry[min(fixedHeader+nameLength+extraLength, len(entry)):])
}
