package text

import (
	"strings"
	"unicode/utf8"
)

// lexicon is a trie of phrases. Its edges share one open-addressed table,
// which is several times quicker than a map and is asked once for each byte.
type lexicon struct {
	edges      []edge       // its length is a power of two, as is that of firstWords
	nodes      []node       // the first is the root, to which no edge leads
	meanings   []conceptSet // the first is empty
	firstWords []firstWord  // English only: saves walking the trie through the first word
}

// edge leads from a node, by a byte, to another node. It is unused while to is 0.
type edge struct{ key, to uint32 }

func edgeKey(from uint32, b byte) uint32 { return from<<8 | uint32(b) }

// node holds indexes into meanings: for the phrase that ends here, and for any word that starts so.
type node struct{ whole, stem uint16 }

// firstWord is the node that a whole word leads to from the root. It is unused while node is 0.
type firstWord struct {
	hash uint64
	node uint32
}

// These are 2^32 and 2^64 over the golden ratio, which spread keys well in multiplicative hashing.
const (
	golden32 = 2654435761
	golden64 = 0x9e3779b97f4a7c15
)

func newLexicon(edgeSlots int) *lexicon {
	return &lexicon{edges: make([]edge, edgeSlots), nodes: make([]node, 1), meanings: make([]conceptSet, 1)}
}

// edge returns the edge that leaves a node by a byte, or the unused slot where it belongs.
func (l *lexicon) edge(from uint32, b byte) *edge {
	key := edgeKey(from, b)
	for slot := (key * golden32) >> 12; ; slot++ {
		e := &l.edges[slot&uint32(len(l.edges)-1)]
		if e.key == key || e.to == 0 {
			return e
		}
	}
}

// firstWord returns the entry for a hash from asciiWord, or the unused slot where it belongs.
func (l *lexicon) firstWord(hash uint64) *firstWord {
	for slot := hash >> 44; ; slot++ {
		w := &l.firstWords[slot&uint64(len(l.firstWords)-1)]
		if w.hash == hash || w.node == 0 {
			return w
		}
	}
}

// asciiWord returns the end of the ASCII letters and digits at i, and a hash of them that ignores case.
func asciiWord(text string, i int) (end int, hash uint64) {
	for ; i < len(text) && isAlphanumeric(text[i]); i++ {
		hash = (hash + uint64(text[i]|lowerCaseBit)) * golden64
	}
	return i, hash
}

// add gives a phrase some concepts, beside any that it has. A phrase that ends in "*" is a stem.
func (l *lexicon) add(phrase string, meaning conceptSet) {
	phrase, isStem := strings.CutSuffix(phrase, "*")
	firstWordEnd, hash := asciiWord(phrase, 0)
	var at uint32
	for i := range len(phrase) {
		at = l.child(at, spelling[phrase[i]])
		if l.firstWords != nil && i+1 == firstWordEnd {
			*l.firstWord(hash) = firstWord{hash: hash, node: at}
		}
	}
	index := &l.nodes[at].whole
	last, _ := utf8.DecodeLastRuneInString(phrase)
	if isStem || isUnspaced(last) {
		index = &l.nodes[at].stem
	}
	if *index == 0 {
		*index = uint16(len(l.meanings))
		l.meanings = append(l.meanings, conceptSet{})
	}
	l.meanings[*index] = l.meanings[*index].with(meaning)
}

// child returns the node that a byte leads to, and makes it if there is none.
func (l *lexicon) child(from uint32, b byte) uint32 {
	e := l.edge(from, b)
	if e.to == 0 {
		if len(l.nodes) > len(l.edges)*3/4 {
			panic("text: the lexicon has outgrown its table")
		}
		*e = edge{key: edgeKey(from, b), to: uint32(len(l.nodes))}
		l.nodes = append(l.nodes, node{})
	}
	return e.to
}

// spelling maps each byte to the one that the trie holds, so that neither case
// nor the choice between a space and a hyphen matters.
var spelling = func() [256]byte {
	var table [256]byte
	for i := range table {
		switch b := byte(i); {
		case isCapital(b):
			table[i] = b | lowerCaseBit
		case b <= ' ' || b == '-':
			table[i] = ' '
		default:
			table[i] = b
		}
	}
	return table
}()

// longest finds the longest phrase at start: "system prompt" rather than "system". End is 0 if there is none.
func (l *lexicon) longest(text string, start int) (meaning conceptSet, end int) {
	return l.longestFrom(0, text, start)
}

// longestFrom is longest, going on from the node that a whole word before text[i] led to.
func (l *lexicon) longestFrom(at uint32, text string, i int) (meaning conceptSet, end int) {
	found := l.nodes[at].whole
	if found != 0 {
		end = i
	}
	for i < len(text) {
		b := spelling[text[i]]
		at = l.edge(at, b).to
		if at == 0 {
			break
		}
		i++
		if b == ' ' {
			i = spaceEnd(text, i)
			continue
		}
		switch n := l.nodes[at]; {
		case n.whole != 0 && (b == '\'' || !letterAt(text, i)):
			found = n.whole
			end = i
		case n.stem != 0:
			found = n.stem
			end = i
		}
	}
	return l.meanings[found], end
}

// spaceEnd returns the end of the white space at i, as far as it may lie inside a phrase.
func spaceEnd(text string, i int) int {
	const longestSpace = 24
	limit := min(len(text), i+longestSpace)
	for i < limit && text[i] <= ' ' {
		i++
	}
	return i
}
