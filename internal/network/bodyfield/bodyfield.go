// Package bodyfield finds the named fields of a request's body. Vetting notes in which of them a credential stands,
// and the gateway puts the real one into that very field, so both must read a body alike.
package bodyfield

import (
	"bytes"
	"encoding/json"
	"mime"
	"net/url"
	"strconv"
	"strings"
)

// maxDepth is how far down in JSON a field is looked for. A credential stands near the top.
const maxDepth = 16

// Field is one value of a form, or one string in JSON.
type Field struct {
	Path       string // the keys and indexes that lead to it, as in "auth.token"
	Key        string // the last of those
	Start, End int    // where its value stands in the body, as it is written there
	inJSON     bool
}

// Escape returns a value as it would be written in the field.
func (f Field) Escape(value string) string {
	if !f.inJSON {
		return url.QueryEscape(value)
	}
	quoted, _ := json.Marshal(value) // any string can be
	return string(quoted[1 : len(quoted)-1])
}

// All returns the fields of a body that is JSON or a form. Any other has none: what looks like one there is content.
func All(contentType string, body []byte) []Field {
	mediaType, _, _ := mime.ParseMediaType(contentType)
	isForm := mediaType == "application/x-www-form-urlencoded"
	// Some libraries send JSON with no type, as plain text, or with a form's type.
	mayBeJSON := strings.Contains(mediaType, "json") || contentType == "" || mediaType == "text/plain" || isForm
	switch {
	case mayBeJSON && json.Valid(body):
		reader := jsonReader{body: body, decoder: json.NewDecoder(bytes.NewReader(body))}
		reader.decoder.UseNumber()
		reader.readValue(nil)
		return reader.fields
	case isForm:
		return InForm(string(body))
	}
	return nil
}

// InForm returns the fields of a form or a query, such as "id=7&token=abc".
func InForm(form string) []Field {
	var fields []Field
	start := 0
	for pair := range strings.SplitSeq(form, "&") {
		if name, _, hasValue := strings.Cut(pair, "="); hasValue {
			fields = append(fields, Field{Path: name, Key: name, Start: start + len(name) + 1, End: start + len(pair)})
		}
		start += len(pair) + 1
	}
	return fields
}

// jsonReader reads JSON that is known to be valid, so none of its steps can fail.
type jsonReader struct {
	body    []byte
	decoder *json.Decoder
	fields  []Field
}

func (r *jsonReader) readValue(path []string) {
	if len(path) > maxDepth {
		_ = r.decoder.Decode(&json.RawMessage{})
		return
	}
	before := int(r.decoder.InputOffset())
	token, _ := r.decoder.Token()
	switch token := token.(type) {
	case json.Delim:
		for index := 0; r.decoder.More(); index++ {
			r.readValue(append(path, r.readKey(token, index)))
		}
		_, _ = r.decoder.Token()
	case string:
		if len(path) > 0 {
			r.addString(path, before)
		}
	}
}

// readKey returns the next key of an object. In an array, that is the index.
func (r *jsonReader) readKey(opening json.Delim, index int) string {
	if opening == '[' {
		return strconv.Itoa(index)
	}
	token, _ := r.decoder.Token()
	key, _ := token.(string)
	return key
}

// addString adds the string that was just read, which started somewhere after an offset.
func (r *jsonReader) addString(path []string, offset int) {
	const maxPathBytes = 200 // or a long key would be copied for each string beneath it
	length := 0
	for _, key := range path {
		length += len(key) + 1
	}
	if length > maxPathBytes {
		return
	}
	r.fields = append(r.fields, Field{
		Path:   strings.Join(path, "."),
		Key:    path[len(path)-1],
		Start:  offset + bytes.IndexByte(r.body[offset:], '"') + 1,
		End:    int(r.decoder.InputOffset()) - 1,
		inJSON: true,
	})
}
