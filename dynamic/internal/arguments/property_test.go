package arguments

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"testing"
)

type object = map[string]any

// randomSchema returns one that some value satisfies.
func randomSchema(random *rand.Rand, depth int) object {
	low := random.IntN(40)
	switch random.IntN(6 + 3*min(depth, 1)) {
	case 0:
		return object{"type": "string", "minLength": low, "maxLength": low + 1 + random.IntN(30)}
	case 1:
		stated := []string{"uuid", "date", "date-time", "email", "uri", "ipv4", "hostname"}
		return object{"type": "string", "format": stated[random.IntN(len(stated))]}
	case 2:
		return object{"type": "string", "pattern": fmt.Sprintf(`^[a-f]{%d}(-\d{2,%d})+$`, 1+low%7, 2+low%3)}
	case 3:
		step := 1 + random.IntN(7)
		return object{"type": "integer", "exclusiveMinimum": low - 20, "maximum": low - 13, "multipleOf": step}
	case 4:
		return object{"type": "number", "minimum": float64(low) / 8, "exclusiveMaximum": float64(low+1) / 8}
	case 5:
		return object{"enum": []any{low, "two", true}[:1+random.IntN(3)]}
	case 6:
		items := randomSchema(random, depth-1)
		return object{"type": "array", "items": items, "minItems": low % 3, "maxItems": low%3 + random.IntN(2)}
	case 7:
		members := []any{randomSchema(random, depth-1), object{"type": "null"}, randomSchema(random, depth-1)}
		return object{"anyOf": members}
	}
	return randomObject(random, depth-1)
}

func randomObject(random *rand.Rand, depth int) object {
	names := []string{"path", "url", "id", "query", "limit", "email", "options"}
	properties := object{}
	required := []string{}
	for _, i := range random.Perm(len(names))[:1+random.IntN(4)] {
		name := names[i]
		properties[name] = randomSchema(random, depth)
		if random.IntN(2) == 0 {
			required = append(required, name)
		}
	}
	return object{"type": "object", "properties": properties, "required": required, "additionalProperties": false}
}

func TestArgumentsSatisfyRandomSchemasAndRepeat(t *testing.T) {
	failures := 0
	for seed := uint64(0); seed < 1000 && failures < 5; seed++ {
		random := rand.New(rand.NewPCG(seed, 0))
		schema, _ := json.Marshal(randomObject(random, 2))
		plan := Plan{Optional: seed%2 == 0, Plain: seed%3 == 0, Choice: random.IntN(3)}
		tool := ForTool("work", schema)
		made, _ := json.Marshal(tool.Generate(plan, world).Values)
		again, _ := json.Marshal(ForTool("work", schema).Generate(plan, world).Values)
		if !tool.Valid(made) || string(made) != string(again) {
			failures++
			t.Errorf("seed %d: %v\n%s, and then %s, for %s", seed, tool.validator.Check(made), made, again, schema)
		}
	}
}
