package harvest

import (
	"cmp"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Code is a server's own source, in which to look up how it reads the replies that it gets.
type Code struct {
	files       []string
	holders     map[string][]string // what Holders has found, by property
	definitions map[string]string   // what definitionOf has found, by name
	places      map[string]string   // what around has found, by phrase

	dependencies func() []string // reads their files when first called
}

// CodeOf reads a server's own files and those of its dependencies, each given as its name and its code.
func CodeOf(own, dependencies iter.Seq2[string, string]) *Code {
	return &Code{
		files:        textsOf(own),
		holders:      map[string][]string{},
		definitions:  map[string]string{},
		places:       map[string]string{},
		dependencies: sync.OnceValue(func() []string { return textsOf(dependencies) }),
	}
}

func textsOf(files iter.Seq2[string, string]) []string {
	var texts []string
	for _, text := range files {
		texts = append(texts, text)
	}
	return texts
}

// holderBefore matches the "owner" of `x.owner`, `x["owner"]` and `x.get("owner")`, at the end of some code.
var holderBefore = regexp.MustCompile(`([A-Za-z_]\w{2,39})(?:["'][\])])?\s*$`)

// Holders returns the names from which the code reads a property, commonest first.
// For "login" that is "owner", if the code has repository.owner.login.
func (c *Code) Holders(property string) []string {
	const (
		lookBack    = 60
		maxMentions = 5000
	)
	if known, isKnown := c.holders[property]; isKnown {
		return known
	}
	counts := map[string]int{}
	mentions := 0
	accesses := []string{"." + property, `["` + property + `"]`, "['" + property + "']", "[" + property + "]"}
	for _, access := range accesses {
		for before := range c.codeBefore(access, lookBack) {
			if mentions++; mentions > maxMentions {
				break
			}
			if match := holderBefore.FindStringSubmatch(before); match != nil {
				counts[match[1]]++
			}
		}
	}
	c.holders[property] = slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(counts[b]-counts[a], strings.Compare(a, b))
	})
	return c.holders[property]
}

// codeBefore yields some bytes from before each place where text stands, and is not the start of a longer name.
func (c *Code) codeBefore(text string, size int) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, rest := range c.files {
			for {
				before, after, found := strings.Cut(rest, text)
				if !found {
					break
				}
				rest = after
				if !startsWithNamePart(after) && !yield(before[max(0, len(before)-size):]) {
					return
				}
			}
		}
	}
}

func startsWithNamePart(code string) bool {
	const nameParts = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	return code != "" && strings.Contains(nameParts, code[:1])
}
