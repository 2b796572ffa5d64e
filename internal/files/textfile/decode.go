package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// maxBrackets bounds the text that the lenient JSON parser is given, since it has no limit on nesting of its own.
const maxBrackets = 1 << 20

// ReadJSON decodes a JSON file that may have comments and trailing commas.
func ReadJSON(path string, into any) error {
	text, err := Read(path)
	if err != nil {
		return err
	}
	return DecodeJSON(text, into)
}

// DecodeJSON is ReadJSON for text that has been read already. Its errors name the line.
func DecodeJSON(text []byte, into any) error {
	// The standard parser goes first: it is faster, and it bounds nesting.
	err := json.Unmarshal(text, into)
	var syntax *json.SyntaxError
	if !errors.As(err, &syntax) || strings.Contains(err.Error(), "max depth") {
		return locateMismatch(text, err)
	}
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return fmt.Errorf("line %d: %w", LineAt(text, int(syntax.Offset)), err)
	}
	// Standardize writes over its input, and wants a line end after a final comment.
	standard, err := hujson.Standardize(append(slices.Clone(text), '\n'))
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return locateMismatch(standard, json.Unmarshal(standard, into))
}

// locateMismatch rewords the error for a JSON value of the wrong type, with its line. Any other is returned as it is.
func locateMismatch(text []byte, err error) error {
	var mismatch *json.UnmarshalTypeError
	if !errors.As(err, &mismatch) {
		return err
	}
	line := LineAt(text, int(mismatch.Offset))
	return fmt.Errorf("line %d: %q cannot be of type %s", line, mismatch.Field, mismatch.Value)
}

// DecodeTOML decodes TOML. Its errors name the line.
func DecodeTOML(text []byte, into any) error {
	err := toml.Unmarshal(text, into)
	var located *toml.DecodeError
	if !errors.As(err, &located) {
		return err
	}
	line, _ := located.Position()
	return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
}
