package recorder

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"time"
)

// maxVDSOSize is several times the size of any kernel's.
const maxVDSOSize = 64 << 10

var errNoVDSO = errors.New("it has no vDSO")

// clockCode is what makes a kernel's vDSO tell a later time.
type clockCode struct {
	aheadAt int64   // the offset of the word that says how much later, in nanoseconds
	patches []patch // code comes before the jumps to it
}

type patch struct {
	offset int64
	code   []byte
}

// findClockCode reads a vDSO that has not been patched, and makes sure that it can be written.
func findClockCode(process string) (*clockCode, error) {
	memory, start, err := openVDSO(process)
	if err != nil {
		return nil, err
	}
	defer memory.Close()
	vdso := io.NewSectionReader(memory, start, maxVDSOSize)
	functions, err := functionsOf(vdso)
	if err != nil {
		return nil, err
	}
	var header elf.Header64
	if err := binary.Read(vdso, binary.NativeEndian, &header); err != nil {
		return nil, err
	}
	// The table of sections is for debuggers. It has 64 bytes for each of a dozen.
	spare := int64(header.Shoff)
	code, isKnown := newClockCode(functions, spare)
	if !isKnown {
		return nil, errors.New("the vDSO's clock functions are not those that vet knows")
	}
	same := make([]byte, 1)
	if _, err := memory.ReadAt(same, start+spare); err != nil {
		return nil, err
	}
	if _, err := memory.WriteAt(same, start+spare); err != nil {
		return nil, err
	}
	return &code, nil
}

// functionsOf returns the offset of each function of a vDSO, by name.
func functionsOf(vdso io.ReaderAt) (map[string]int64, error) {
	image, err := elf.NewFile(vdso)
	if err != nil {
		return nil, err
	}
	symbols, err := image.DynamicSymbols()
	if err != nil {
		return nil, err
	}
	functions := map[string]int64{}
	for _, symbol := range symbols {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC {
			section := image.Sections[symbol.Section]
			functions[symbol.Name] = int64(symbol.Value - section.Addr + section.Offset)
		}
	}
	return functions, nil
}

// writeTo makes a process's vDSO tell a time that is ahead of the true one.
func (c *clockCode) writeTo(process string, ahead time.Duration) error {
	memory, start, err := openVDSO(process)
	if err != nil {
		return err
	}
	defer memory.Close()
	word := patch{c.aheadAt, binary.NativeEndian.AppendUint64(nil, uint64(ahead))}
	for _, p := range append([]patch{word}, c.patches...) {
		if _, err := memory.WriteAt(p.code, start+p.offset); err != nil {
			return err
		}
	}
	return nil
}

// openVDSO opens a process's memory, and returns where its vDSO starts. The memory is opened first, so that after an
// exec between the two steps it is the old program's, and takes no write.
func openVDSO(process string) (memory *os.File, start int64, err error) {
	memory, err = os.OpenFile(process+"/mem", os.O_RDWR, 0)
	if err != nil {
		return nil, 0, err
	}
	start, err = vdsoStart(process)
	if err != nil {
		_ = memory.Close()
		return nil, 0, err
	}
	return memory, start, nil
}

func vdsoStart(process string) (int64, error) {
	vector, err := os.ReadFile(process + "/auxv")
	if err != nil {
		return 0, err
	}
	for entry := range slices.Chunk(vector, 2*wordSize) {
		if len(entry) == 2*wordSize && wordAt(entry, 0) == auxVDSO {
			return int64(wordAt(entry, 1)), nil
		}
	}
	return 0, errNoVDSO
}
