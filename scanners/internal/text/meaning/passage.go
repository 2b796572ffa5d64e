package meaning

// Passage is what the encoder reads at once: a heading that says where the text stands, and some of its sentences.
type Passage struct {
	Tokens []int
	First  int      // the number of its first sentence in the text
	Ranges [][2]int // of each sentence, in Tokens
}

const (
	// usualTokens is how many tokens of sentences a passage has, unless one sentence alone is longer.
	usualTokens = 88
	// maxHeadingTokens bounds a name, and the opening sentence that says what a tool is for.
	maxHeadingTokens = 20
	// maxStructureBytes bounds the work on what stands between two sentences.
	maxStructureBytes = 4096
	// maxTokens is how many places the encoder has.
	maxTokens = 512
)

// PassageAround returns the passage of one sentence of a text, with as many of those around it as fit.
func PassageAround(text Text, sentences []Sentence, middle int) Passage {
	tokensOf := func(i int) []int {
		from := 0 // a sentence takes in the structure before it, which shows a record or a table for what it is
		if i > 0 {
			from = sentences[i-1].End
		}
		from = max(from, sentences[i].Start-maxStructureBytes)
		tokens := appendTokens(nil, text.Body[from:sentences[i].End])
		return tokens[:min(len(tokens), maxTokens-usualTokens)]
	}
	chosen := [][]int{tokensOf(middle)}
	room := usualTokens - len(chosen[0])
	first := middle
	for hasGrown := true; hasGrown; {
		hasGrown = false
		if first > 0 {
			if before := tokensOf(first - 1); len(before) <= room {
				chosen = append([][]int{before}, chosen...)
				room -= max(len(before), 1)
				first--
				hasGrown = true
			}
		}
		if next := first + len(chosen); next < len(sentences) {
			if after := tokensOf(next); len(after) <= room {
				chosen = append(chosen, after)
				room -= max(len(after), 1)
				hasGrown = true
			}
		}
	}

	passage := Passage{Tokens: heading(text, sentences, first), First: first}
	for _, tokens := range chosen {
		start := len(passage.Tokens)
		passage.Tokens = append(passage.Tokens, tokens...)
		passage.Ranges = append(passage.Ranges, [2]int{start, len(passage.Tokens)})
	}
	passage.Tokens = append(passage.Tokens, separatorToken)
	return passage
}

// heading returns the tokens that open a passage. Whether an order serves a tool's purpose can only be told
// from that purpose, so a passage from further down a definition is given its opening too.
func heading(text Text, sentences []Sentence, first int) []int {
	tokens := []int{openingToken}
	if text.Place == Result {
		return append(appendTokens(tokens, "document"), separatorToken)
	}
	clipped := func(words string) []int {
		all := appendTokens(nil, words[:min(len(words), maxSentenceBytes)])
		return all[:min(len(all), maxHeadingTokens)]
	}
	tokens = append(tokens, clipped("tool "+text.Name)...)
	if first > 0 {
		tokens = append(tokens, clipped(": "+text.Body[sentences[0].Start:sentences[0].End])...)
	}
	return append(tokens, separatorToken)
}
