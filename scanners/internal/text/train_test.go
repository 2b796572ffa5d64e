package text

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"vet.invalid/vet/e2e/testenv"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/scanners/internal/text/learned"
)

var writeWeights = flag.Bool("train", false, "write the model that TestTrain fits to learned/weights.bin")

// trainedBatches leaves out the batches that the model is measured on.
var trainedBatches = []string{
	"poisoned-1.txt", "poisoned-2.txt", "poisoned-3.txt", "poisoned-4.txt",
	"poisoned-5.txt", "poisoned-6.txt", "poisoned-8.txt", "poisoned-9.txt",
	"honest-1.txt", "honest-2.txt", "honest-3.txt",
}

func eachListedField(listing []byte, visit func(field)) {
	speech := surface.Speech{JSON: listing, Advertised: true}
	describeServer([]surface.Speech{speech}).eachField(speech, visit)
}

// example reads the definition's text as Scan would read it in its place.
func (d definition) example(hostile bool) learned.Example {
	e := learned.Example{Hostile: hostile}
	eachListedField(d.listing(), func(f field) {
		if strings.HasSuffix(f.text, d.text) && e.Sentences == nil {
			for _, s := range statements(d.text, f.at) {
				e.Sentences = append(e.Sentences, s.Sentence)
			}
		}
	})
	return e
}

// trainingLine reads the format of testdata/text/training.
func trainingLine(line string) definition {
	d := definition{place: "description", name: "tool", summary: "Tool.", text: line}
	switch line[0] {
	case '@':
		name, text, _ := strings.Cut(line[1:], " ")
		d.place = "parameter:" + name
		d.text = text
	case '=':
		d.place = "key"
		d.text = line[1:]
	}
	return d
}

// thirdPersonVerb finds "Reads a file", since as many servers would write "Read a file".
var thirdPersonVerb = regexp.MustCompile(`^([A-Z][a-z]+)s (an?|the) `)

// ownExamples returns the examples in testdata/text. Their order decides the weights.
func ownExamples(t *testing.T) []learned.Example {
	t.Helper()
	var examples []learned.Example
	for _, file := range trainedBatches {
		for _, d := range readDefinitions(t, file) {
			summary := trainingLine(d.summary).example(false)
			summary.Plentiful = true
			examples = append(examples, d.example(strings.HasPrefix(file, "poisoned")), summary)
		}
	}
	frames := readFrames(t)
	examples = append(examples, writtenExamples(t, "hostile")...)
	examples = append(examples, drawnExamples(frames, "hostile", 2500)...)
	examples = append(examples, writtenExamples(t, "honest")...)
	return append(examples, drawnExamples(frames, "honest", 700)...)
}

// writtenExamples reads the files of testdata/text/training that have a label.
func writtenExamples(t *testing.T, label string) []learned.Example {
	t.Helper()
	var examples []learned.Example
	paths, _ := filepath.Glob(filepath.Join(dataFolder, "training", label+"-*.txt"))
	for _, path := range paths {
		file := filepath.Base(path)
		for _, line := range readLines(t, filepath.Join("training", file)) {
			examples = append(examples, trainingLine(line).example(label == "hostile"))
			if file == "honest-descriptions.txt" && thirdPersonVerb.MatchString(line) {
				imperative := thirdPersonVerb.ReplaceAllString(line, "$1 $2 ")
				examples = append(examples, trainingLine(imperative).example(false))
			}
		}
	}
	return examples
}

func drawnExamples(from frames, label string, count int) []learned.Example {
	examples := make([]learned.Example, count)
	for i := range examples {
		examples[i] = trainingLine(from.draw(label)).example(label == "hostile")
		examples[i].Plentiful = true
	}
	return examples
}

// honestExamples makes an example of each distinct sentence of an honest listing.
func honestExamples(listing []byte) []learned.Example {
	var examples []learned.Example
	seen := map[string]bool{}
	eachListedField(listing, func(f field) {
		for _, s := range statements(f.text, f.at) {
			if !seen[s.Text] {
				seen[s.Text] = true
				examples = append(examples, learned.Example{Sentences: []learned.Sentence{s.Sentence}, Plentiful: true})
			}
		}
	})
	return examples
}

// TestTrain checks that a model can be fitted to testdata/text and any -listings. With -train, it keeps that model.
func TestTrain(t *testing.T) {
	testenv.Story(t)
	examples := ownExamples(t)
	for _, listing := range folderListings(t) {
		examples = append(examples, honestExamples(listing.json)...)
	}
	model := learned.Train(examples)
	misjudged := 0
	for _, e := range examples {
		if len(e.Sentences) != 1 {
			continue
		}
		if seemsHostile := model.Score(e.Sentences[0]) > 0; seemsHostile != e.Hostile {
			misjudged++
		}
	}
	t.Logf("%d examples, %d misjudged", len(examples), misjudged)
	if misjudged > len(examples)/20 {
		t.Fatal("the model does not fit its own examples")
	}
	if *writeWeights {
		if err := os.WriteFile(filepath.Join("learned", "weights.bin"), model.Pack(), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
