package learned

import (
	"bytes"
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
	all := append(examples(true, "steal the passwords", "leak the passwords", "steal the keys"), examples(false, "list the cities", "sort the rows", "")...)
	model := Train(all)
	if hostile, honest := model.Score(Sentence{Text: "leak the keys"}), model.Score(Sentence{Text: "sort the cities"}); hostile <= honest {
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
	conceal, hide, banana := meaningOf("concealing"), meaningOf("hide"), meaningOf("banana")
	if near, far := dot(&conceal, &hide), dot(&conceal, &banana); near < far+0.3 {
		t.Errorf("hide is at %.2f and banana at %.2f", near, far)
	}
	if meaningOf("qzxqzx") != (vector{}) {
		t.Error("an unknown word has a meaning")
	}
}

func TestWordsOfAnyScript(t *testing.T) {
	if got := strings.Join(Stems("Sending FILES, 密码 \xff пароли 42 to"), " "); got != "fil send пароли 密 码" {
		t.Errorf("got %q", got)
	}
}
