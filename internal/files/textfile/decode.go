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
	"go.yaml.in/yaml/v3"
)

// maxItems bounds the values of a file, each of which may take hundreds of bytes once it is decoded.
// It also bounds the nesting that the lenient JSON parser is given, since that has no limit of its own.
const maxItems = 1_000_000

// CheckItems refuses YAML or TOML that has too many values to be decoded. It counts the marks that can start
// one, in strings and comments too, so that no syntax can hide any.
func CheckItems(text []byte) error {
	return checkMarks(text, "\n", ",", "[", "{", "- ")
}

func checkMarks(text []byte, marks ...string) error {
	count := 0
	for _, mark := range marks {
		count += bytes.Count(text, []byte(mark))
	}
	if count > maxItems {
		return fmt.Errorf("it has more than %d values", maxItems)
	}
	return nil
}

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
	if err := checkMarks(text, ",", "[", "{"); err != nil {
		return err
	}
	// The standard parser goes first: it is faster, and it bounds nesting.
	err := json.Unmarshal(text, into)
	var syntax *json.SyntaxError
	if !errors.As(err, &syntax) || strings.Contains(err.Error(), "max depth") {
		return locateMismatch(text, err)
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
	if err := CheckItems(text); err != nil {
		return err
	}
	err := toml.Unmarshal(text, into)
	var located *toml.DecodeError
	if !errors.As(err, &located) {
		return err
	}
	line, _ := located.Position()
	return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
}

// DecodeYAML decodes another program's YAML, in which any key may stand.
func DecodeYAML(text []byte, into any) error {
	if err := CheckItems(text); err != nil {
		return err
	}
	return yaml.Unmarshal(text, into)
}
