// Package carry moves rights along with settings. A host inside a setting carries its network right and its
// credentials' bindings with it, so a server that is pointed elsewhere may go there, and no longer where it went.
package carry

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/launch"
	"vet.invalid/vet/internal/network/endpoint"
	"vet.invalid/vet/internal/network/site"
	"vet.invalid/vet/reports"
)

// lookupPort is the port in the right to a host that the server only looked up.
const lookupPort = "53"

var validLabel = regexp.MustCompile(`^[A-Za-z0-9]([A-Za-z0-9-]*[A-Za-z0-9])?$`)

// Change is a setting, with the value that it is to have.
type Change struct {
	launch.Setting
	Part Part
	To   string
}

// Check refuses a new value that is not the same part as the old one, since its rights would have nowhere to go.
func (c Change) Check() error {
	from, _ := endpoint.Parse(c.Value)
	to, hasHost := endpoint.Parse(c.To)
	switch {
	case c.Part == Port && !endpoint.IsPort(c.To):
		return fmt.Errorf("%s is a port, so its value must be a number from 1 to 65535", c.Name)
	case c.Part == Label && !validLabel.MatchString(c.To):
		return fmt.Errorf("%s becomes a part of a host's name, so it may hold only letters, digits and -", c.Name)
	case c.Part == Host && from.Scheme != "" && (!hasHost || to.Scheme == ""):
		return fmt.Errorf("the value of %s must be a URL with one host, as %s is", c.Name, c.Value)
	case c.Part == Host && !hasHost:
		return fmt.Errorf("the value of %s must name one host, as %s does", c.Name, c.Value)
	}
	return nil
}

// holds reports whether the setting's old value is what leads the server to a host.
func (c Change) holds(host string) bool {
	from, _ := endpoint.Parse(c.Value)
	return c.Part == Host && isAtOrUnder(host, from) || c.Part == Label && labelIndex(host, c.Value) >= 0
}

// move returns where a destination is under the new value. The change must hold its host.
func (c Change) move(d destination) destination {
	if c.Part == Label {
		labels := strings.Split(d.host, ".")
		labels[labelIndex(d.host, c.Value)] = strings.ToLower(c.To)
		return destination{host: strings.Join(labels, "."), port: d.port}
	}
	from, _ := endpoint.Parse(c.Value)
	to, _ := endpoint.Parse(c.To)
	moved := destination{host: to.Host, port: d.port}
	if subdomain, isUnder := strings.CutSuffix(d.host, "."+from.Host); isUnder {
		moved.host = subdomain + "." + to.Host
	}
	// Any other port on the host is the server's own choice, and stays.
	isSettingsPort := d.port == from.Port || from.Port == "" || d.port == lookupPort
	if d.port != "" && isSettingsPort {
		moved.port = cmp.Or(to.Port, d.port)
	}
	return moved
}

// Changes has a Change for each setting of a launch. One that stays as it is has its own value as To.
type Changes []Change

// Plan returns the changes that give the settings of a launch some values.
func Plan(l launch.Launch, network []string, values map[string]string) Changes {
	var changes Changes
	for _, s := range launch.Settings(l) {
		changes = append(changes, Change{Setting: s, Part: PartOf(s, network), To: cmp.Or(values[s.Name], s.Value)})
	}
	return changes
}

// targets returns what becomes of a destination. That is several if settings shared its host, and now part.
func (changes Changes) targets(d destination) []destination {
	var targets []destination
	for _, c := range changes {
		switch {
		case c.holds(d.host) && c.To == c.Value:
			targets = append(targets, d)
		case c.holds(d.host):
			targets = append(targets, c.move(d))
		}
	}
	if len(targets) == 0 {
		if !site.IsLoopback(d.host) { // a port setting is not meant for a host that is written into the code
			return []destination{d}
		}
		targets = append(targets, d)
	}
	for _, c := range changes {
		for i, target := range targets {
			if c.Part == Port && target.port == c.Value {
				targets[i].port = c.To
			}
		}
	}
	return targets
}

// moveAll returns what becomes of a list of network rights or of hosts.
func (changes Changes) moveAll(list []string) []string {
	var moved []string
	for _, item := range list {
		for _, target := range changes.targets(parseDestination(item)) {
			moved = append(moved, target.String())
		}
	}
	slices.Sort(moved)
	return slices.Compact(moved)
}

// Apply returns the rights as they are after the changes. An end date moves with its right.
func (changes Changes) Apply(rights reports.Permissions) reports.Permissions {
	moved := rights
	moved.Network = changes.moveAll(rights.Network)
	moved.Private = changes.moveAll(rights.Private)
	moved.Credentials = map[string][]string{}
	for name, hosts := range rights.Credentials {
		moved.Credentials[name] = changes.moveAll(hosts)
	}
	moved.Expires = map[string]time.Time{}
	for right, ends := range rights.Expires {
		kind, value, _ := strings.Cut(right, "=")
		values := []string{value}
		if kind == "network" || kind == "private" {
			values = changes.moveAll(values)
		}
		for _, value := range values {
			if other, has := moved.Expires[kind+"="+value]; !has || ends.Before(other) {
				moved.Expires[kind+"="+value] = ends
			}
		}
	}
	return moved
}

// Unreached returns the right to the place that a made-up host stands for, if the server has none. It would not start
// without the setting, so it goes there, although no call under vetting got that far.
func (c Change) Unreached(network []string) (right string, isUnreached bool) {
	from, _ := endpoint.Parse(c.Value)
	isReached := slices.ContainsFunc(network, func(right string) bool { return c.holds(parseDestination(right).host) })
	if !c.MadeUp || c.Part != Host || from.Port == "" || isReached {
		return "", false
	}
	return destination{host: from.Host, port: from.Port}.String(), true
}
