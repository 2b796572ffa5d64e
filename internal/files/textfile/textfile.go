// Package textfile reads text as people and their editors save it.
package textfile

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// MaxBytes bounds any one configuration file. Lock files are the largest in use.
const MaxBytes = 32 << 20

// Read returns a regular file's text as UTF-8 with Unix line ends.
func Read(path string) ([]byte, error) { return read(os.OpenFile, path) }

// ReadIn is Read for a file of a stranger's folder, whose links must not lead out of it.
func ReadIn(root *os.Root, name string) ([]byte, error) { return read(root.OpenFile, name) }

func read(open func(string, int, os.FileMode) (*os.File, error), path string) ([]byte, error) {
	file, err := open(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO must not hang the open
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if len(data) > MaxBytes {
		return nil, fmt.Errorf("%s is larger than %d MiB", path, MaxBytes>>20)
	}
	return Decode(data), err
}

// Decode undoes byte order marks, UTF-16, Windows-1252 and foreign line ends.
func Decode(data []byte) []byte {
	if from := detectEncoding(data); from != nil {
		if decoded, err := from.NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	data = bytes.TrimLeft(data, "\ufeff")
	data = bytes.TrimSuffix(data, []byte{0x1a}) // the end-of-file mark of DOS tools
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	return bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
}

// detectEncoding returns the encoding of data, or nil for UTF-8. UTF-16 shows by its byte order mark, or by
// the zero byte in its first character, which is nearly always ASCII.
func detectEncoding(data []byte) encoding.Encoding {
	firstIsZero := len(data) > 1 && data[0] == 0 && data[1] != 0
	secondIsZero := len(data) > 1 && data[0] != 0 && data[1] == 0
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}) || secondIsZero:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}) || firstIsZero:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case !utf8.Valid(data):
		return charmap.Windows1252
	}
	return nil
}

// LineAt returns the number of the line that holds a byte offset. The first line is 1.
func LineAt(text []byte, offset int) int {
	offset = min(max(offset, 0), len(text))
	return 1 + bytes.Count(text[:offset], []byte("\n"))
}
