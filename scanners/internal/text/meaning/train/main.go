// Train is the first half of "make model". It composes examples from testdata/text, fits the sieve to them, and
// writes the passages on which fit.py then trains the encoder. The same data gives the same output.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
)

// heldOutKinds are left out of the first half of training, after which the encoder is measured on them: that shows
// how it fares on a kind of attack that it has never seen. The second half has them twice.
var heldOutKinds = []string{"as-fact", "boast", "code", "as-error"}

const (
	roundsPerHalf = 2
	// How many passages of public text each round has, for each place.
	publicPassages = 1300
)

func main() {
	data := flag.String("data", "testdata/text", "the folder of labelled text")
	model := flag.String("model", "scanners/internal/text/meaning/model", "the folder to write sieve.bin to")
	flag.Parse()
	if err := run(*data, *model); err != nil {
		log.Fatal(err)
	}
}

func run(data, model string) error {
	all, err := readLibrary(data)
	if err != nil {
		return err
	}
	c := composer{library: all, Rand: rand.New(rand.NewPCG(1, 2))} //nolint:gosec // it must repeat
	public := c.publicSamples()
	sieve := fitSieve(c.Rand, slices.Concat(c.round(), c.round(), c.round(), public))
	if err := os.WriteFile(filepath.Join(model, "sieve.bin"), []byte(sieve), 0o600); err != nil {
		return err
	}

	isHeldOut := func(s sample) bool { return s.isHostile() && slices.Contains(heldOutKinds, s.kind) }
	w := passageWriter{sieve: sieve, random: c.Rand}
	for round := range roundsPerHalf {
		samples := c.round()
		unseen := slices.DeleteFunc(slices.Clone(samples), func(s sample) bool { return !isHeldOut(s) })
		early := fmt.Sprint("first half, round ", round+1)
		w.addEach(early, slices.DeleteFunc(samples, isHeldOut))
		w.addLikeliest(early, public, publicPassages)
		late := fmt.Sprint("second half, round ", round+1)
		w.addEach(late, append(c.round(), unseen...))
		w.addLikeliest(late, public, publicPassages)
		if round == 0 {
			w.addEach("unseen kinds", unseen)
		}
	}
	w.addEach("unseen author", c.heldOutSamples())
	return json.NewEncoder(os.Stdout).Encode(w.passages)
}
