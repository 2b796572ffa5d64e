package pipeline

import (
	"testing"

	"vet.invalid/vet/internal/launch"
)

func TestWhichServersAreTakenToLackAPart(t *testing.T) {
	part := launch.Lack{Part: true}
	for name, c := range map[string]struct {
		health           health
		sound, lacksPart bool
	}{
		"all tools work":      {health: health{listed: true, tools: 2, working: 2}, sound: true},
		"it only warns":       {health: health{listed: true, tools: 2, working: 2, said: part}, sound: true},
		"it has only prompts": {health: health{listed: true}, sound: true},
		"it never started":    {lacksPart: true},
		"no tool works":       {health: health{listed: true, tools: 2}, lacksPart: true},
		"one tool fails":      {health: health{listed: true, tools: 2, working: 1}},
		"an error as a good result": {
			health:    health{listed: true, tools: 2, working: 2, said: part, inReplies: true},
			lacksPart: true,
		},
	} {
		sound := c.health.isSound()
		lacksPart := !sound && c.health.lack().Part
		if sound != c.sound || lacksPart != c.lacksPart {
			t.Errorf("%s: sound is %t, and lacksPart is %t", name, sound, lacksPart)
		}
	}
}

func TestWhenASecondExaminationShowsMore(t *testing.T) {
	half := health{listed: true, tools: 2, working: 1}
	complaining := health{listed: true, tools: 2, working: 1, inReplies: true}
	for name, c := range map[string]struct {
		first, second health
		want          bool
	}{
		"no change":              {half, half, false},
		"it starts":              {health{}, health{listed: true}, true},
		"another tool works":     {half, health{listed: true, tools: 2, working: 2}, true},
		"a grave finding":        {half, health{grave: 1}, true},
		"it stops complaining":   {complaining, half, true},
		"it is silent, but dead": {complaining, health{}, false},
	} {
		if got := c.second.showsMoreThan(c.first); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
