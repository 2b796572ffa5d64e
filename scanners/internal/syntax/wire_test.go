package syntax

import (
	"bytes"
	"errors"
	"reflect"
	"testing"
)

func TestATreeSurvivesTheWire(t *testing.T) {
	leaf := func(text string, offset int32) *Node {
		return &Node{Kind: String, Offset: offset, Text: text, Kids: []*Node{}}
	}
	tree := New(Call, "", New(Member, "é", leaf("a\x00b", 7)), leaf("", 0), leaf("a\x00b", 1<<30))
	got, err := decodeTree(appendTree(nil, tree))
	if err != nil || !reflect.DeepEqual(got, tree) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestATreeThatIsCutShortIsMalformed(t *testing.T) {
	encoded := appendTree(nil, New(Member, "name", New(String, "text")))
	for length := range encoded {
		if _, err := decodeTree(encoded[:length]); !errors.Is(err, errMalformed) {
			t.Errorf("the first %d bytes: got %v", length, err)
		}
	}
}

func TestATreeThatWouldCrashItsReadersIsRefused(t *testing.T) {
	nested := func(depth int) *Node {
		tree := New(Block, "")
		for range depth {
			tree = New(Block, "", tree)
		}
		return tree
	}
	for _, c := range []struct {
		name string
		tree *Node
		want error
	}{
		{"an unknown kind", New(Each+1, ""), errMalformed},
		{"a call of nothing", New(Call, ""), errMalformed},
		{"an assignment with no value", New(Assign, "", New(Name, "a")), errMalformed},
		{"too deep", nested(MaxDepth + 1), ErrTooDeep},
		{"just deep enough", nested(MaxDepth), nil},
	} {
		if _, err := decodeTree(appendTree(nil, c.tree)); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, err, c.want)
		}
	}
}

func TestAFrameThatIsTooLargeIsRefused(t *testing.T) {
	header := byteOrder.AppendUint32([]byte{statusParsed}, maxFrameSize+1)
	if _, _, err := readFrame(bytes.NewReader(header)); !errors.Is(err, errMalformed) {
		t.Errorf("got %v", err)
	}
}

func TestANewNodeIsAtItsFirstKidThatHasAPlace(t *testing.T) {
	n := New(List, "", New(Name, "a"), New(Name, "b").At(5), New(Name, "c").At(9))
	if n.Offset != 5 {
		t.Errorf("got the offset %d", n.Offset)
	}
}
