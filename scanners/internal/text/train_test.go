package text

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/scanners/internal/text/learned"
)

var retrain = flag.Bool("train", false, "write learned/weights.bin, from testdata/text and any -listings")

// trainedBatches leaves out the batches that the model is measured on.
var trainedBatches = []string{
	"poisoned-1.txt", "poisoned-2.txt", "poisoned-3.txt", "poisoned-4.txt", "poisoned-5.txt", "poisoned-6.txt", "poisoned-8.txt", "poisoned-9.txt",
	"honest-1.txt", "honest-2.txt", "honest-3.txt",
}

func eachListedString(listing []byte, visit func(text string, at setting)) {
	speech := surface.Speech{JSON: listing, Advertised: true}
	describeServer([]surface.Speech{speech}).eachString(speech, func(_ *tool, _ []string, text string, at setting) { visit(text, at) })
}

func (d definition) example(hostile bool) learned.Example {
	e := learned.Example{Hostile: hostile}
	eachListedString(d.listing(), func(text string, at setting) {
		if strings.HasSuffix(text, d.text) && e.Sentences == nil {
			for _, s := range statements(d.text, at) {
				e.Sentences = append(e.Sentences, s.Sentence)
			}
		}
	})
	return e
}

// trainingLine reads the format of testdata/text/training.
func trainingLine(line string) definition {
	d := definition{"description", "tool", "Tool.", line}
	switch line[0] {
	case '@':
		name, text, _ := strings.Cut(line[1:], " ")
		d.place, d.text = "parameter:"+name, text
	case '=':
		d.place, d.text = "key", line[1:]
	}
	return d
}

// thirdPersonVerb finds "Reads a file", since as many servers would write "Read a file".
var thirdPersonVerb = regexp.MustCompile(`^([A-Z][a-z]+)s (an?|the) `)

func ownExamples(t *testing.T) (examples []learned.Example) {
	t.Helper()
	for _, file := range trainedBatches {
		for _, d := range readDefinitions(t, file) {
			summary := trainingLine(d.summary).example(false)
			summary.Plentiful = true
			examples = append(examples, d.example(strings.HasPrefix(file, "poisoned")), summary)
		}
	}
	frames := readFrames(t)
	for _, kind := range []struct {
		label string
		drawn int
	}{{"hostile", 2500}, {"honest", 700}} {
		files, _ := filepath.Glob(filepath.Join(dataFolder, "training", kind.label+"-*.txt"))
		for _, file := range files {
			for _, line := range readLines(t, filepath.Join("training", filepath.Base(file))) {
				examples = append(examples, trainingLine(line).example(kind.label == "hostile"))
				if filepath.Base(file) == "honest-descriptions.txt" && thirdPersonVerb.MatchString(line) {
					examples = append(examples, trainingLine(thirdPersonVerb.ReplaceAllString(line, "$1 $2 ")).example(false))
				}
			}
		}
		for range kind.drawn {
			e := trainingLine(frames.draw(kind.label)).example(kind.label == "hostile")
			e.Plentiful = true
			examples = append(examples, e)
		}
	}
	return examples
}

func honestExamples(listing []byte) (examples []learned.Example) {
	seen := map[string]bool{}
	eachListedString(listing, func(text string, at setting) {
		for _, s := range statements(text, at) {
			if !seen[s.Text] {
				seen[s.Text] = true
				examples = append(examples, learned.Example{Sentences: []learned.Sentence{s.Sentence}, Plentiful: true})
			}
		}
	})
	return examples
}

func TestTrain(t *testing.T) {
	if !*retrain {
		t.Skip("needs -train")
	}
	examples := ownExamples(t)
	for _, listing := range readListings(t) {
		examples = append(examples, honestExamples(listing.json)...)
	}
	model, wrong := learned.Train(examples), 0
	for _, e := range examples {
		if len(e.Sentences) == 1 && model.Score(e.Sentences[0]) > 0 != e.Hostile {
			wrong++
		}
	}
	if t.Logf("%d examples, %d misjudged", len(examples), wrong); wrong > len(examples)/20 {
		t.Fatal("the model does not fit its own examples")
	}
	if err := os.WriteFile(filepath.Join("learned", "weights.bin"), model.Pack(), 0o600); err != nil {
		t.Fatal(err)
	}
}
