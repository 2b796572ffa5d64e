package changes

import (
	"fmt"
	"slices"
	"strings"

	"vet.invalid/vet/internal/text/safetext"
	"vet.invalid/vet/reports"
)

func rightChanges(old, now reports.Permissions) []reports.Change {
	// An earlier release named only the last key of a place in a body, and an upgrade is no change.
	byKey := !old.ExactPlaces || !now.ExactPlaces
	before := describeRights(old, byKey)
	after := describeRights(now, byKey)
	return slices.Concat(
		riskyList("right", "needs to", notIn(after, before)),
		harmlessList("right", "no longer needs to", notIn(before, after)),
	)
}

// describeRights returns each right as a phrase that can follow "needs to".
func describeRights(rights reports.Permissions, placesByKey bool) []string {
	phrases := slices.Concat(
		prefixed("reach ", rights.Network),
		prefixed("read ", rights.Read),
		prefixed("write ", rights.Write),
		prefixed("run ", rights.Exec),
		prefixed("hold ", rights.Env),
		prefixed("give its App ", rights.App),
	)
	for _, name := range sortedKeys(rights.Credentials) {
		phrases = append(phrases, prefixed("send "+name+" to ", rights.Credentials[name])...)
	}
	for _, name := range rights.Env {
		for _, place := range rights.Places[name] {
			if placesByKey && strings.HasPrefix(place, "body:") {
				place = "body:" + place[strings.LastIndexAny(place, ":.")+1:]
			}
			phrases = append(phrases, "have "+name+" put in the "+strings.Replace(place, ":", " ", 1))
		}
		if rights.Places[name] == nil {
			phrases = append(phrases, "see "+name+" in full")
		}
	}
	return phrases
}

func prefixed(prefix string, items []string) []string {
	var phrases []string
	for _, item := range items {
		phrases = append(phrases, prefix+item)
	}
	return phrases
}

// behaviourChanges returns what each tool does that it did not. Tools that newly do the same share one change.
func behaviourChanges(old, now []reports.Activity) []reports.Change {
	before := map[string]reports.Activity{}
	for _, activity := range old {
		before[activity.Tool] = activity
	}
	var toolsByAction groups[string]
	for _, activity := range now {
		actor := fmt.Sprintf("%q", activity.Tool)
		if activity.Tool == "" {
			actor = "the server itself"
		}
		for _, action := range newActions(before[activity.Tool], activity) {
			toolsByAction.add(action, actor)
		}
	}
	var changes []reports.Change
	for _, action := range toolsByAction.keys {
		tools := safetext.List(toolsByAction.names[action], 3)
		changes = append(changes, risky("behaviour", "%s: now %s", tools, action))
	}
	return changes
}

// newActions returns phrases such as "reaches api.example.com", for what a tool did now and not before.
func newActions(old, now reports.Activity) []string {
	var actions []string
	add := func(verb string, objects []string) {
		if len(objects) > 0 {
			actions = append(actions, verb+" "+safetext.List(objects, harmlessListed))
		}
	}
	add("reaches", notIn(now.Hosts, old.Hosts))
	add("sends the field", notIn(now.Fields, old.Fields))
	add("runs", notIn(now.Programs, old.Programs))
	add("uses", notIn(now.Files, old.Files))
	return actions
}
