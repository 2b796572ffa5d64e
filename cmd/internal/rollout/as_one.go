package rollout

import (
	"maps"
	"slices"

	"vet.invalid/vet/internal/config/clientconfig"
)

// oneName is the name of the entry that stands for several servers.
const oneName = "vet"

// AsOne returns the entry that runs the servers of some others as one, with all that those carry.
// With no names it runs whatever is approved at the time.
func (s Setup) AsOne(entries []Entry, names []string) clientconfig.Entry {
	if len(names) == 0 {
		names = []string{"--all"}
	}
	command := slices.Concat([]string{s.Program, "run"}, names, s.RunFlags)
	one := clientconfig.Entry{Name: oneName, Command: command, Env: map[string]string{}}
	for _, entry := range entries {
		maps.Copy(one.Env, entry.Env)
		one.Passed = append(one.Passed, entry.Passed...)
		ownFlags := entry.Command[len([]string{s.Program, "run", entry.Name})+len(s.RunFlags):]
		for flag := range slices.Chunk(ownFlags, 2) {
			if !slices.Contains(one.Command, flag[1]) {
				one.Command = append(one.Command, flag...)
			}
		}
	}
	slices.Sort(one.Passed)
	one.Passed = slices.Compact(one.Passed)
	return one
}

// Connecting returns the entry that reaches a company's gateway.
func (s Setup) Connecting(url string) clientconfig.Entry {
	command := slices.Concat([]string{s.Program, "connect", url}, s.RunFlags)
	return clientconfig.Entry{Name: oneName, Command: command, Env: s.Env, Passed: s.Passed}
}
