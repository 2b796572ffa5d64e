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
	var from encoding.Encoding
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}) || len(data) > 1 && data[0] != 0 && data[1] == 0:
		from = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}) || len(data) > 1 && data[0] == 0 && data[1] != 0:
		from = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case !utf8.Valid(data):
		from = charmap.Windows1252
	}
	if from != nil {
		if decoded, err := from.NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	data = bytes.TrimLeft(data, "\ufeff")
	data = bytes.TrimSuffix(data, []byte{0x1a}) // the end-of-file mark of DOS tools
	return bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

// LineAt returns the number of the line that holds a byte offset.
func LineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(max(offset, 0), len(text))], []byte("\n"))
}
