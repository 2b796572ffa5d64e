package javascript

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/tdewolff/parse/v2/js"

	"vet.invalid/vet/scanners/internal/syntax"
)

func (l *lowering) literal(n js.LiteralExpr) *syntax.Node {
	offset := l.offset(n.Data)
	l.reached = max(l.reached, offset)
	return l.literalValue(n).At(offset)
}

func (l *lowering) literalValue(n js.LiteralExpr) *syntax.Node {
	switch n.TokenType {
	case js.StringToken:
		return syntax.New(syntax.String, unquote(n.Data))
	case js.ThisToken:
		return syntax.New(syntax.Name, l.this)
	case js.FalseToken:
		return syntax.New(syntax.Number, "0")
	case js.TrueToken:
		return syntax.New(syntax.Number, "1")
	case js.RegExpToken, js.NullToken:
		return block()
	}
	if js.IsNumeric(n.TokenType) {
		return syntax.New(syntax.Number, unescape(n.Data))
	}
	return syntax.New(syntax.Name, unescape(n.Data))
}

// template lowers `a${b}c` to a Concat. A tag is called with that.
func (l *lowering) template(n *js.TemplateExpr) *syntax.Node {
	var parts []*syntax.Node
	for _, part := range n.List {
		parts = append(parts, l.templateText(part.Value, "${"), l.expression(part.Expr))
	}
	parts = append(parts, l.templateText(n.Tail, "`"))
	whole := syntax.New(syntax.Concat, "", parts...)
	if n.Tag != nil {
		return syntax.New(syntax.Call, "", l.expression(n.Tag), whole)
	}
	return whole
}

// templateText lowers a token that starts with "`" or "}", and ends with closer.
func (l *lowering) templateText(token []byte, closer string) *syntax.Node {
	text := bytes.TrimSuffix(token[1:], []byte(closer))
	return syntax.New(syntax.String, unescape(text)).At(l.offset(token))
}

// unquote returns the text of a string token, or of a name.
func unquote(token []byte) string {
	if len(token) >= 2 && (token[0] == '"' || token[0] == '\'') {
		token = token[1 : len(token)-1]
	}
	return unescape(token)
}

// unescape undoes the escapes in a string or a name, with which code can hide a word such as eval.
func unescape(token []byte) string {
	rest := string(token)
	if !strings.Contains(rest, `\`) {
		return rest
	}
	var text strings.Builder
	for {
		before, after, _ := strings.Cut(rest, `\`)
		text.WriteString(before)
		if after == "" {
			return text.String()
		}
		rest = writeEscaped(&text, rest[len(before):])
	}
}

// writeEscaped writes the character for which the escape at the start of source stands. It returns the rest of source.
func writeEscaped(text *strings.Builder, source string) string {
	const longestCodePoint = len(`\u{0010FFF}`)
	start := source[:min(len(source), longestCodePoint)]
	if escape, _, closed := strings.Cut(start, "}"); closed && strings.HasPrefix(escape, `\u{`) {
		code, _ := strconv.ParseInt(strings.TrimPrefix(escape, `\u{`), 16, 32)
		text.WriteRune(rune(code))
		return source[len(escape)+1:]
	}
	if r, _, rest, err := strconv.UnquoteChar(source, 0); err == nil {
		text.WriteRune(r)
		return rest
	}
	// A backslash before any other character means that character.
	text.WriteByte(source[1])
	return source[2:]
}
