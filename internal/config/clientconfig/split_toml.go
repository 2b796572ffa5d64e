package clientconfig

import (
	"bytes"
	"slices"

	"github.com/pelletier/go-toml/v2/unstable"
)

// tomlPart is a header, a key with its value, or a comment, up to the line on which the next part starts.
type tomlPart struct {
	key      []string // from the top of the file; nil for a comment
	isHeader bool
	text     []byte
	comments []byte // those inside the part and after it, each on a line
}

// splitTOML cuts a valid file into parts, so that one can be replaced and the others kept byte for byte.
func splitTOML(text []byte) []tomlPart {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset(text)
	parts := []tomlPart{{}}
	var table []string
	start := 0
	for parser.NextExpression() {
		expression := parser.Expression()
		key, offset := keyOf(expression)
		part := tomlPart{comments: commentsIn(expression)}
		switch expression.Kind {
		case unstable.Table, unstable.ArrayTable:
			table = key
			part.key = key
			part.isHeader = true
		case unstable.KeyValue:
			part.key = slices.Concat(table, key)
		}
		lineStart := bytes.LastIndexByte(text[:offset], '\n') + 1
		parts[len(parts)-1].text = text[start:lineStart]
		parts = append(parts, part)
		start = lineStart
	}
	parts[len(parts)-1].text = text[start:]
	return parts
}

// keyOf returns an expression's own key, and the offset of that or of the comment that it is.
func keyOf(expression *unstable.Node) (key []string, offset uint32) {
	if expression.Kind == unstable.Comment {
		return nil, expression.Raw.Offset
	}
	for names := expression.Key(); names.Next(); {
		key = append(key, string(names.Node().Data))
		offset = names.Node().Raw.Offset // a key has one line
	}
	return key, offset
}

func commentsIn(node *unstable.Node) []byte {
	var comments []byte
	for ; node.Valid(); node = node.Next() {
		if node.Kind == unstable.Comment {
			comments = append(comments, bytes.TrimSpace(node.Data)...)
			comments = append(comments, '\n')
		}
		comments = append(comments, commentsIn(node.Child())...)
	}
	return comments
}
