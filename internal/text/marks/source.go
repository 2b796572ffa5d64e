// Package marks makes markers, the random values by which vet follows data, and
// finds them again however they were disguised.
package marks

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
)

// Letters suits a marker that must pass for a name, a host or a file.
const Letters = "abcdefghijklmnopqrstuvwxyz"

// Source gives values that depend only on a seed and a label, so that a run can be repeated.
type Source uint64

// Text returns length characters of an alphabet.
func (s Source) Text(label, alphabet string, length int) string {
	seed := sha256.Sum256(fmt.Append(nil, uint64(s), " ", label))
	random := rand.New(rand.NewChaCha8(seed))
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

// Word returns a marker of lower-case letters, just long enough to be found.
func (s Source) Word(label string) string { return s.Text(label, Letters, Window) }
