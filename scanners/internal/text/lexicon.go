package text

import (
	_ "embed"
	"strings"
	"sync"
	"unicode/utf8"
)

// The concepts that the code itself assigns. lexicon.txt defines the rest.
const (
	filler      = '_'
	skipped     = ' ' // articles and markup, which do not count as distance
	fullStop    = '.'
	pause       = ','
	colon       = ':'
	quoteMark   = '"'
	secretFile  = 'S'
	credentials = 'C'
	settings    = 'M'
	elsewhere   = 'L'
	harmful     = 'Z'
	role        = 'J'
	ownName     = 'n'
	foreignName = 'F'
)

//go:embed lexicon.txt
var lexiconText string

type entry struct {
	concept   byte
	continues bool // some longer phrase starts this way
}

var lexicon map[string]entry

// loadLexicon reads lines of the form "T tell, mention, let know". It waits
// until it is needed, since every command and every sandbox starts this program.
var loadLexicon = sync.OnceFunc(func() {
	lexicon = map[string]entry{}
	for line := range strings.Lines(lexiconText) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		concept := line[0]
		if concept == '-' {
			concept = skipped
		}
		for phrase := range strings.SplitSeq(line[2:], ", ") {
			lexicon[phrase] = entry{concept, lexicon[phrase].continues}
			first, _ := utf8.DecodeRuneInString(phrase)
			for at, c := range phrase {
				if at > 0 && (c == ' ' || isUnspaced(first)) {
					lexicon[phrase[:at]] = entry{lexicon[phrase[:at]].concept, true}
				}
			}
		}
	}
})
