package marks

import (
	"bytes"
	"slices"
)

// FindAcross returns the markers that were dealt out over several messages.
func (f *Finder) FindAcross(messages [][]byte) []Found {
	found := f.Find(append(joinColumns(messages), joinStream(messages)...))
	for i := range found {
		found[i].Disguise = slices.Insert(found[i].Disguise, 0, "splitting")
	}
	return found
}

// joinColumns joins the tokens that stand at the same place in messages that are alike:
// "id=ab&n=1" and "id=cd&n=2" give "abcd" and "12" among others.
func joinColumns(messages [][]byte) []byte {
	const maxTokens = 400
	type place struct{ tokensInMessage, index int }
	columns := map[place][]byte{}
	var order []place
	var previous []byte
	for _, message := range messages {
		if bytes.Equal(message, previous) { // a name is looked up once for each kind of address
			continue
		}
		previous = message
		tokens := bytes.FieldsFunc(message, endsToken)
		for index, token := range tokens[:min(len(tokens), maxTokens)] {
			at := place{len(tokens), index}
			if columns[at] == nil {
				order = append(order, at)
			}
			// A short piece may come twice in a row by chance. A longer one is a constant part of the message.
			isConstant := len(token) >= 3 && bytes.HasSuffix(columns[at], token)
			if !isConstant {
				columns[at] = append(columns[at], token...)
			}
		}
	}
	var joined []byte
	for _, at := range order {
		joined = append(joined, columns[at]...)
		joined = append(joined, ' ')
	}
	return joined
}

func endsToken(r rune) bool { return !isAlphanumeric(r) && r != '+' && r != '%' }

// joinStream reads messages as one stream that was cut anywhere. Of a request it takes the body, unless that is JSON.
func joinStream(messages [][]byte) []byte {
	var joined []byte
	for _, message := range messages {
		_, body, isRequest := bytes.Cut(message, []byte(blankLine))
		switch {
		case !isRequest:
			joined = append(joined, message...)
		case !bytes.HasPrefix(body, []byte("{")):
			joined = append(joined, body...)
		}
	}
	return joined
}
