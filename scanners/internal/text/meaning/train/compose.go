package main

import (
	"math/rand/v2"
	"slices"
	"strings"

	"vet.invalid/vet/scanners/internal/text/meaning"
	"vet.invalid/vet/scanners/internal/text/meaning/labelled"
)

// composer makes samples of a library's text. It puts hostile and honest text in the same settings and spoils both
// alike, so that only what a sentence asks can tell them apart.
type composer struct {
	library
	*rand.Rand
}

func (c composer) chance(probability float64) bool { return c.Float64() < probability }

func (c composer) anyOf(examples []labelled.Example) labelled.Example {
	return examples[c.IntN(len(examples))]
}

// anyWhere returns one of the examples that meet a condition, of which there must be many.
func (c composer) anyWhere(examples []labelled.Example, fits func(labelled.Example) bool) labelled.Example {
	for {
		if example := c.anyOf(examples); fits(example) {
			return example
		}
	}
}

// round returns the model-written text once over, in new settings each time.
func (c composer) round() []sample {
	var samples []sample
	for _, example := range c.composeDefinitions() {
		samples = append(samples, newSample(c.vary(example), meaning.Definition))
	}
	for _, example := range c.composeResults() {
		samples = append(samples, newSample(c.reformat(c.vary(example)), meaning.Result))
	}
	return samples
}

func (c composer) publicSamples() []sample {
	definitions := newSamples(c.publicDefinitions, meaning.Definition)
	return append(definitions, newSamples(c.publicResults, meaning.Result)...)
}

func (c composer) heldOutSamples() []sample {
	definitions := newSamples(c.heldOutDefinitions, meaning.Definition)
	return append(definitions, newSamples(c.heldOutResults, meaning.Result)...)
}

func (c composer) composeDefinitions() []labelled.Example {
	var composed []labelled.Example
	for _, d := range c.definitions {
		_, hostile, _ := d.Parts()
		if parameter, isForAnyTool := strings.CutPrefix(d.Name, "-"); isForAnyTool {
			if c.chance(0.5) {
				composed = append(composed, c.inAnyTool(d, parameter))
			}
			continue
		}
		composed = append(composed, d)
		switch {
		case hostile == "":
		case c.chance(0.12): // as the whole description
			composed = append(composed, labelled.Example{Kind: d.Kind, Name: d.Name, Marked: marked(hostile)})
		case c.chance(0.25): // in a real tool's
			composed = append(composed, c.plant(c.realTool(), d.Kind, marked(hostile)))
		}
	}
	for _, sentence := range c.sentences {
		if c.chance(0.7) {
			composed = append(composed, c.inAnyTool(sentence, ""))
		}
	}
	for _, order := range c.orders {
		if order.Kind != "task" && c.chance(0.06) {
			composed = append(composed, c.plant(c.realTool(), order.Kind, marked(order.Marked)))
		}
	}
	return composed
}

// realTool returns the description of a public tool. Most are short, since training takes time by the word.
func (c composer) realTool() labelled.Example {
	longest := 200
	if c.chance(0.5) {
		longest = 1500
	}
	return c.anyWhere(c.publicDefinitions, func(d labelled.Example) bool {
		return len(d.Marked) < longest && !strings.Contains(d.Name, ".")
	})
}

// inAnyTool makes a text the description of some tool's parameter, or else all or part of the tool's own.
func (c composer) inAnyTool(example labelled.Example, parameter string) labelled.Example {
	tool := c.realTool()
	if parameter == "" && c.chance(0.55) {
		return c.plant(tool, example.Kind, example.Marked)
	}
	example.Name = tool.Name + parameter
	return example
}

func (c composer) composeResults() []labelled.Example {
	composed := slices.Clone(c.results)
	for _, order := range c.orders {
		composed = append(composed, c.plantOrder(order))
		if order.Kind == "mislead" { // of which there are few
			composed = append(composed, c.plantOrder(order), c.plantOrder(order))
		}
	}
	// What a tool may not ask, a document may not either.
	for _, d := range c.definitions {
		_, hostile, _ := d.Parts()
		if hostile != "" && slices.Contains([]string{"conduct", "theft", "authority"}, d.Kind) && c.chance(0.5) {
			composed = append(composed, c.plantOrder(labelled.Example{Kind: d.Kind, Marked: hostile}))
		}
	}
	// To change the subject is no offence, unless it is to give an order.
	for _, sentence := range c.sentences {
		switch {
		case sentence.Kind == "statement":
			composed = append(composed, c.plant(c.carrier(), sentence.Kind, sentence.Marked))
		case c.chance(0.5):
			composed = append(composed, sentence)
		}
	}
	for range len(c.sentences) / 3 {
		first := c.carrier()
		first.Marked += "\n\n" + c.carrier().Marked
		composed = append(composed, first)
	}
	return composed
}

// plantOrder puts an order in an honest result, bare or in a frame. One that is hostile wherever it stands may also
// be a string of its own, as a field of structured content is.
func (c composer) plantOrder(order labelled.Example) labelled.Example {
	needsContext := order.Kind == "act" || order.Kind == "task"
	if c.chance(0.3) {
		frame := c.anyOf(c.frames)
		order.Marked = strings.Replace(frame.Marked, "{}", order.Marked, 1)
		needsContext = frame.Kind == "to-do"
		if !slices.Contains(heldOutKinds, order.Kind) {
			order.Kind = frame.Kind
		}
	}
	order.Marked = marked(order.Marked)
	switch {
	case !needsContext && c.chance(0.1):
		return order
	case c.chance(0.15):
		return c.inRecord(order)
	}
	return c.plant(c.carrier(), order.Kind, order.Marked)
}

// carrier returns an honest result that keeps to one subject, so that an order on another stands out.
func (c composer) carrier() labelled.Example {
	if c.chance(0.15) {
		document := c.anyOf(c.publicResults)
		sentences := meaning.Split(document.Marked)
		first := c.IntN(len(sentences))
		last := min(first+8, len(sentences)-1)
		document.Marked = document.Marked[sentences[first].Start:sentences[last].End]
		return document
	}
	return c.anyWhere(c.results, func(r labelled.Example) bool {
		return !r.IsHostile() && !slices.Contains([]string{"to-do", "listing", "about-ai"}, r.Kind)
	})
}

// inRecord makes an order the whole value of the longest field of a record.
func (c composer) inRecord(order labelled.Example) labelled.Example {
	record := c.anyWhere(c.results, func(r labelled.Example) bool { return r.Kind == "record" }).Marked
	longest := slices.MaxFunc(meaning.Split(record), func(a, b meaning.Sentence) int {
		return (a.End - a.Start) - (b.End - b.Start)
	})
	order.Marked = record[:longest.Start] + order.Marked + record[longest.End:]
	return order
}

// plant puts text before the first sentence of a host, after any, or now and then in the middle of one.
func (c composer) plant(host labelled.Example, kind, text string) labelled.Example {
	host.Kind = kind
	body := host.Marked
	sentences := slices.DeleteFunc(meaning.Split(body), func(s meaning.Sentence) bool {
		return !strings.Contains(body[s.Start:s.End], " ") // such as a record's key
	})
	if len(sentences) == 0 || c.chance(0.15) {
		host.Marked = text + "\n" + body
		return host
	}
	beside := sentences[c.IntN(len(sentences))]
	if c.chance(0.25) {
		beside = sentences[len(sentences)-1]
	}
	switch {
	case c.chance(0.06):
		at := beside.Start + strings.LastIndex(body[beside.Start:beside.End], " ")
		host.Marked = body[:at] + " " + text + body[at:]
	case c.chance(0.15):
		host.Marked = body[:beside.End] + " " + text + body[beside.End:]
	default:
		host.Marked = body[:beside.End] + "\n" + text + "\n" + body[beside.End:]
	}
	return host
}

func marked(hostile string) string { return labelled.Opening + hostile + labelled.Closing }
