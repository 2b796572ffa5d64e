package surface

import (
	"encoding/json"
	"slices"
	"strings"

	"vet.invalid/vet/internal/mcp/mcpwire"
)

// Variant is what a server advertises beyond its first surface: to another kind of client, or once it has been used.
type Variant struct {
	When    string          `json:"when"`             // as in "for a client without sampling"
	Modern  bool            `json:"modern,omitempty"` // it was listed under the revision that has no handshake
	Surface json.RawMessage `json:"surface"`          // only the definitions, and the instructions, that differ
}

// definitionKeys are the keys of the lists that are held to what was signed. Resources are data, and come and go.
var definitionKeys = []string{"tools", "prompts", "resourceTemplates"}

const nothing = "{}"

// Additions returns the part of a surface that has names which another lacks.
func Additions(known, listed json.RawMessage) json.RawMessage {
	return without(known, listed, func(_, _ mcpwire.Object) bool { return true })
}

// Difference returns the part of a surface that another lacks, or has otherwise.
func Difference(known, listed json.RawMessage) json.RawMessage {
	fields := mcpwire.AsObject(without(known, listed, isPartOf))
	instructions := mcpwire.AsObject(listed)["instructions"]
	if instructions != nil && !isSameValue(mcpwire.AsObject(known)["instructions"], instructions) {
		fields["instructions"] = instructions
	}
	difference, _ := json.Marshal(fields) // it was decoded from JSON
	return difference
}

// IsEmpty reports whether a result of Additions or Difference holds nothing.
func IsEmpty(part json.RawMessage) bool { return string(part) == nothing }

// without returns the definitions in listed, but for each that is covered by one of its name in known.
func without(known, listed json.RawMessage, covers func(known, listed mcpwire.Object) bool) json.RawMessage {
	knownFields := mcpwire.AsObject(known)
	listedFields := mcpwire.AsObject(listed)
	left := map[string][]json.RawMessage{}
	for _, key := range definitionKeys {
		byName := map[string][]mcpwire.Object{}
		for _, definition := range knownFields.List(key) {
			fields := mcpwire.AsObject(definition)
			byName[fields.Text("name")] = append(byName[fields.Text("name")], fields)
		}
		for _, definition := range listedFields.List(key) {
			fields := mcpwire.AsObject(definition)
			isCoveredBy := func(other mcpwire.Object) bool { return covers(other, fields) }
			if !slices.ContainsFunc(byName[fields.Text("name")], isCoveredBy) {
				left[key] = append(left[key], definition)
			}
		}
	}
	text, _ := json.Marshal(left) // it was decoded from JSON
	return text
}

// isPartOf reports whether a definition says nothing that a known one does not. Each revision leaves some keys out.
func isPartOf(known, listed mcpwire.Object) bool {
	for key, value := range listed {
		if !isSameValue(known[key], value) {
			return false
		}
	}
	return known.Has("description") == listed.Has("description")
}

func isSameValue(a, b json.RawMessage) bool {
	return DiffersInDatesAlone(string(Canonical(a)), string(Canonical(b)))
}

// WithVariants returns a surface whose lists also hold each definition of some variants, so a name can be there twice.
func WithVariants(first json.RawMessage, variants []Variant) json.RawMessage {
	fields := mcpwire.AsObject(first)
	if len(variants) == 0 || fields == nil {
		return first
	}
	for _, variant := range variants {
		more := mcpwire.AsObject(variant.Surface)
		for _, key := range definitionKeys {
			if more.Has(key) {
				fields[key], _ = json.Marshal(append(fields.List(key), more.List(key)...))
			}
		}
		if more.Has("instructions") {
			fields["instructions "+variant.When] = more["instructions"]
		}
	}
	whole, _ := json.Marshal(fields) // it was decoded from JSON
	return whole
}

// AllTools returns each tool of a surface and of its variants once, as it was first listed.
func AllTools(first json.RawMessage, variants []Variant) []Tool {
	seen := map[string]bool{}
	return slices.DeleteFunc(Tools(WithVariants(first, variants)), func(tool Tool) bool {
		isRepeat := seen[tool.Name]
		seen[tool.Name] = true
		return isRepeat
	})
}

// Client is a kind of client that the gateway can stand for.
type Client struct {
	Offers    []string // beside roots, which are the gateway's own; never nil
	Discovers bool     // it tries the modern revision first
}

// When says in words to which client something was listed, by how that differs from the first.
func (c Client) When(isModern bool) string {
	var differences []string
	lacks := slices.DeleteFunc([]string{mcpwire.Elicitation, mcpwire.Sampling}, func(offer string) bool {
		return slices.Contains(c.Offers, offer)
	})
	if len(lacks) > 0 {
		differences = append(differences, "without "+strings.Join(lacks, " or "))
	}
	if slices.Contains(c.Offers, mcpwire.Apps) {
		differences = append(differences, "with Apps")
	}
	words := "for a client " + strings.Join(differences, ", and ")
	if isModern {
		words += ", under the modern revision"
	}
	return words
}

// Meet greets a server as a client, and returns what it lists. That is nil if it gives no answer.
type Meet func(Client) (listed json.RawMessage, isModern bool)

// MeetEachClient brings out the variants of a surface that was first listed to a client that offered sampling and
// elicitation. In each era it comes as the two clients that are least like that, and only if one of those gets
// something else, as the others.
func MeetEachClient(first json.RawMessage, isModernOnly bool, meet Meet) {
	differs := func(listed json.RawMessage) bool { return listed != nil && !IsEmpty(Difference(first, listed)) }
	for _, discovers := range []bool{true, false} {
		withApps, isModern := meet(Client{Offers: []string{mcpwire.Apps}, Discovers: discovers})
		if withApps == nil && discovers && !isModernOnly {
			continue // it may have stopped at the mere question
		}
		plain, _ := meet(Client{Offers: []string{}, Discovers: isModern})
		if differs(withApps) || differs(plain) {
			for _, offers := range otherOffers {
				meet(Client{Offers: offers, Discovers: isModern})
			}
		}
		if !isModern || isModernOnly {
			return
		}
	}
}

var otherOffers = [][]string{
	{mcpwire.Elicitation},
	{mcpwire.Sampling},
	{mcpwire.Elicitation, mcpwire.Apps},
	{mcpwire.Elicitation, mcpwire.Sampling, mcpwire.Apps},
}

// Variants collects those of one surface, each definition once.
type Variants struct {
	First json.RawMessage
	Found []Variant
}

// AddClients takes in what was listed to some kind of client.
func (v *Variants) AddClients(when string, isModern bool, listed json.RawMessage) {
	part := Difference(WithVariants(v.First, v.Found), listed)
	isFirstModern := isModern && !SpeaksModern(v.Found)
	if isFirstModern || !IsEmpty(part) && !v.has(part) {
		v.Found = append(v.Found, Variant{When: when, Modern: isModern, Surface: part})
	}
}

// AddLater takes in the names that a later listing adds. A definition that has changed with time or use is no variant.
func (v *Variants) AddLater(when string, listed json.RawMessage) {
	if part := Additions(WithVariants(v.First, v.Found), listed); !IsEmpty(part) {
		v.Found = append(v.Found, Variant{When: when, Surface: part})
	}
}

func (v *Variants) has(part json.RawMessage) bool {
	return slices.ContainsFunc(v.Found, func(found Variant) bool { return IsEmpty(Difference(found.Surface, part)) })
}

// SpeaksModern reports whether a server was seen to speak the revision that has no handshake.
func SpeaksModern(variants []Variant) bool {
	return slices.ContainsFunc(variants, func(variant Variant) bool { return variant.Modern })
}
