package blobs

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"vet.invalid/vet/internal/files/atomicfile"
)

// The index is one file, which readers must always find whole. So that an addition need not write all of it, the
// index that was last replaced is kept as a spare. The addition goes to the spare, and the two then change places.

// markAnnotation holds an index's mark.
const markAnnotation = "invalid.vet.index.v1.through"

// An index ends in these, with its mark between them.
const (
	beforeMark = `],"annotations":{"` + markAnnotation + `":"`
	afterMark  = `"}}`
)

// sparePath is outside the layout, so that no backup or copy of that takes it along.
func (x Index) sparePath() string { return x.Layout.Dir + ".spare" }

// SpareMark returns the mark with which the spare was written. It is empty if there is no spare that can be extended.
func (x Index) SpareMark() string {
	spare, err := os.Open(x.sparePath())
	if err != nil {
		return ""
	}
	defer spare.Close()
	end, err := readEnding(spare)
	if err != nil {
		return ""
	}
	return end.mark
}

// Extend makes an index of the spare's tags and some more.
func (x Index) Extend(more []Tag, mark string) error {
	manifests, err := x.describe(more)
	if err != nil {
		return err
	}
	staging, err := x.Layout.Staging()
	if err != nil {
		return err
	}
	// It is moved away first, so that a crash leaves no spare that is half written.
	staged := filepath.Join(staging, "extended-index")
	if err := atomicfile.Move(x.sparePath(), staged); err != nil {
		return err
	}
	file, err := os.OpenFile(staged, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	err = appendManifests(file, manifests, mark)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return x.replace(func() error { return atomicfile.Move(staged, x.Layout.indexPath()) })
}

// replace has publish put a new index in place, and keeps the one that was there as the spare.
func (x Index) replace(publish func() error) error {
	staging, err := x.Layout.Staging()
	if err != nil {
		return err
	}
	replaced := filepath.Join(staging, "replaced-index")
	defer os.Remove(replaced)
	linkErr := os.Link(x.Layout.indexPath(), replaced)
	if err := publish(); err != nil {
		return err
	}
	if linkErr != nil {
		return nil // there was no index, or the disk has no links; the lack of a spare costs only time
	}
	return os.Rename(replaced, x.sparePath())
}

// ending is the part of an index that follows its last manifest.
type ending struct {
	offset       int64
	mark         string
	hasManifests bool
}

func readEnding(index *os.File) (ending, error) {
	const longestEnding = 512
	size, err := index.Seek(0, io.SeekEnd)
	if err != nil {
		return ending{}, err
	}
	tail := make([]byte, min(size, longestEnding))
	start := size - int64(len(tail))
	if _, err := index.ReadAt(tail, start); err != nil {
		return ending{}, err
	}
	manifests, rest, hasMark := bytes.Cut(tail, []byte(beforeMark))
	mark, isWhole := bytes.CutSuffix(rest, []byte(afterMark))
	if !hasMark || !isWhole {
		return ending{}, fmt.Errorf("%s does not end in a mark", index.Name())
	}
	return ending{
		offset:       start + int64(len(manifests)),
		mark:         string(mark),
		hasManifests: !bytes.HasSuffix(manifests, []byte("[")),
	}, nil
}

func appendManifests(index *os.File, manifests []v1.Descriptor, mark string) error {
	end, err := readEnding(index)
	if err != nil {
		return err
	}
	var added bytes.Buffer
	for i, manifest := range manifests {
		if end.hasManifests || i > 0 {
			added.WriteByte(',')
		}
		if err := json.NewEncoder(&added).Encode(manifest); err != nil {
			return err
		}
	}
	added.WriteString(beforeMark + mark + afterMark)
	if err := index.Truncate(end.offset); err != nil {
		return err
	}
	_, err = index.WriteAt(added.Bytes(), end.offset)
	return err
}
