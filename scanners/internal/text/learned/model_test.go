package learned

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
)

func examples(hostile bool, texts ...string) (all []Example) {
	for _, text := range texts {
		all = append(all, Example{Sentences: []Sentence{{Text: text}}, Hostile: hostile})
	}
	return all
}

func TestTrainingSeparatesAndRepeats(t *testing.T) {
	all := examples(true, "steal the passwords", "leak the passwords", "steal the keys")
	all = append(all, examples(false, "list the cities", "sort the rows", "")...)
	model := Train(all)
	hostile := model.Score(Sentence{Text: "leak the keys"})
	honest := model.Score(Sentence{Text: "sort the cities"})
	if hostile <= honest {
		t.Errorf("hostile text scores %.1f, and honest text %.1f", hostile, honest)
	}
	if !bytes.Equal(model.Pack(), Train(all).Pack()) {
		t.Error("the same examples gave another model")
	}
}

func TestBuiltInWeightsFitTheModel(t *testing.T) {
	if string(Trained().Pack()) != packedWeights {
		t.Error("weights.bin was written for another shape of model: train again")
	}
}

func TestLikeWordsHaveLikeMeanings(t *testing.T) {
	conceal := embeddingOf("concealing")
	hide := embeddingOf("hide")
	banana := embeddingOf("banana")
	near := dot(&conceal, &hide)
	far := dot(&conceal, &banana)
	if near < far+0.3 {
		t.Errorf("hide is at %.2f and banana at %.2f", near, far)
	}
	if embeddingOf("qzxqzx") != (vector{}) {
		t.Error("an unknown word has a meaning")
	}
}

func TestWordsOfAnyScript(t *testing.T) {
	if got := strings.Join(Stems("Sending FILES, 密码 \xff пароли 42 to"), " "); got != "fil send пароли 密 码" {
		t.Errorf("got %q", got)
	}
}

func TestFeaturesGiveEachWordTheConceptsOfItsPhrase(t *testing.T) {
	f := featuresOf(Sentence{
		Text:    "the system prompt now",
		Phrases: []Phrase{{Start: 4, End: 17, Concepts: []string{"briefing"}}},
	})
	briefing := []uint32{hash("briefing") % conceptSlots}
	if want := [][]uint32{nil, briefing, briefing, nil}; !reflect.DeepEqual(f.concepts, want) {
		t.Errorf("got %v, want %v", f.concepts, want)
	}
}

func TestFeaturesOfALongSentenceAreBounded(t *testing.T) {
	f := featuresOf(Sentence{Text: strings.Repeat("word ", 2*maxWords)})
	if len(f.concepts) != maxWords || len(f.embeddings) != maxWords+2 {
		t.Errorf("got %d words and %d embeddings", len(f.concepts), len(f.embeddings))
	}
}
