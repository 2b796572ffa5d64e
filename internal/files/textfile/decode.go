package textfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"
)

// ReadJSON decodes a JSON file that may have comments and trailing commas.
func ReadJSON(path string, into any) error {
	text, err := Read(path)
	if err != nil {
		return err
	}
	return DecodeJSON(text, into)
}

// DecodeJSON is ReadJSON for text in hand. Its errors name the line.
func DecodeJSON(text []byte, into any) error {
	var syntax *json.SyntaxError
	err := json.Unmarshal(text, into)
	// The standard parser goes first: it is faster, and it bounds nesting.
	if errors.As(err, &syntax) && !strings.Contains(err.Error(), "max depth") {
		if strings.Count(string(text), "[")+strings.Count(string(text), "{") > 1<<20 {
			return fmt.Errorf("line %d: %w", LineAt(text, int(syntax.Offset)), err)
		}
		if text, err = hujson.Standardize(append(text[:len(text):len(text)], '\n')); err != nil {
			return errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
		}
		err = json.Unmarshal(text, into)
	}
	var mismatch *json.UnmarshalTypeError
	if errors.As(err, &mismatch) {
		return fmt.Errorf("line %d: %q cannot be of type %s", LineAt(text, int(mismatch.Offset)), mismatch.Field, mismatch.Value)
	}
	return err
}

// DecodeTOML decodes TOML. Its errors name the line.
func DecodeTOML(text []byte, into any) error {
	err := toml.Unmarshal(text, into)
	if located := (*toml.DecodeError)(nil); errors.As(err, &located) {
		line, _ := located.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(err.Error(), "toml: "))
	}
	return err
}
