package pipeline

import (
	"fmt"
	"testing"
)

func TestACorrectionHoldsOnlyWhileItsToolDoesTheSame(t *testing.T) {
	type byTool = map[string][]string
	corrections := byTool{"same": {}, "other": {}, "gone": {}}
	before := byTool{"same": {"private"}, "other": {"private"}, "gone": {"private"}}
	now := byTool{"same": {"private"}, "other": {"private", "sends"}}
	if got := fmt.Sprint(correctionsThatHold(corrections, before, now)); got != "map[same:[]]" {
		t.Errorf("got %s", got)
	}
}
