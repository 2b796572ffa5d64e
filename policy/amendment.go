package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/reports"
)

// Amendment is an admin's change to the rights that a server asks for. Each right is written as KIND=VALUE.
type Amendment struct {
	Grant, Drop []string
	Until       time.Time // if set, when the rights in Grant end; with none in Grant, when every host's does
	Tools       []string  // those that the server lists
	Refused     []string  // the rights that it asks for, and that are left out already

	Launch       reports.Launch // as it was vetted
	Set          []string       // the company's values, as SETTING=VALUE
	UserSettings []string       // those that each user gives, as SETTING or SETTING=PATTERN
	Labels       []string       // a tool's labels in place of those that it has, as TOOL=LABEL,LABEL or TOOL=none

	// Ends holds when single rights end, by KIND=VALUE. The zero time takes an end away.
	Ends map[string]time.Time
}

// Apply returns the amended rights. home is vet's state folder, which no right may reach.
func (a Amendment) Apply(rights reports.Permissions, home string) (reports.Permissions, error) {
	rights.Credentials = copyOf(rights.Credentials)
	rights.Places = copyOf(rights.Places)
	rights.Expires = copyOf(rights.Expires)
	for _, right := range a.Drop {
		if err := a.drop(&rights, right); err != nil {
			return rights, err
		}
	}
	// An end is set before the settings, so that it moves with its host, and again for what is granted after them.
	endedBefore := a.applyEnds(&rights)
	rights, err := a.applySettings(rights)
	if err != nil {
		return rights, err
	}
	for _, right := range a.Grant {
		if err := a.grant(&rights, right); err != nil {
			return rights, err
		}
	}
	ended := append(a.applyEnds(&rights), endedBefore...)
	if unheld := notIn(slices.Sorted(maps.Keys(a.Ends)), ended); len(unheld) > 0 {
		return rights, fmt.Errorf("cannot give %s an end: it is not among the rights", unheld[0])
	}
	for _, correction := range a.Labels {
		if err := a.relabel(&rights, correction); err != nil {
			return rights, err
		}
	}
	if len(a.Grant) == 0 && !a.Until.IsZero() {
		for _, host := range rights.Network {
			rights.Expires["network="+host] = a.Until
		}
	}
	rights.Credentials = reachableBindings(rights)
	if err := a.checkBindings(rights); err != nil {
		return rights, err
	}
	if err := checkPaths("read", rights.Read, home); err != nil {
		return rights, err
	}
	return rights, checkPaths("write", rights.Write, home)
}

// applyEnds sets the end of each right in Ends that is among some rights, and returns those.
func (a Amendment) applyEnds(rights *reports.Permissions) (applied []string) {
	for _, held := range FormatRights(*rights) {
		for right, end := range a.Ends {
			kind, value, _ := strings.Cut(right, "=")
			heldValue, isOfKind := strings.CutPrefix(held, kind+"=")
			if !isOfKind || asListed(kind, value, []string{heldValue}) != heldValue {
				continue
			}
			applied = append(applied, right)
			if end.IsZero() {
				delete(rights.Expires, held)
			} else {
				rights.Expires[held] = end
			}
		}
	}
	return applied
}

// copyOf is maps.Clone, but gives an empty map for a nil one.
func copyOf[V any](original map[string]V) map[string]V {
	copied := map[string]V{}
	maps.Copy(copied, original)
	return copied
}

// parse splits a right into its kind and its value. The kind "tool" stands for a tool that is not withheld.
func (a Amendment) parse(right string) (kind, value string, err error) {
	kind, value, _ = strings.Cut(right, "=")
	if kind == "tool" {
		if !slices.Contains(a.Tools, value) {
			return "", "", fmt.Errorf("the server lists no tool %q", value)
		}
		return kind, value, nil
	}
	if _, isKind := listsByKind(&reports.Permissions{})[kind]; !isKind || value == "" {
		return "", "", fmt.Errorf("%q is not a right: write network=, private=, read=, write=, exec=, env=, "+
			"app=, client=, autorun= or tool= and then its value", right)
	}
	return kind, value, nil
}

func (a Amendment) drop(rights *reports.Permissions, right string) error {
	kind, value, err := a.parse(right)
	if err != nil {
		return err
	}
	if kind == "tool" {
		rights.Withheld = with(rights.Withheld, value)
		return nil
	}
	list := listsByKind(rights)[kind]
	value = asListed(kind, value, *list)
	if !slices.Contains(*list, value) && !slices.Contains(a.Refused, right) {
		return fmt.Errorf("cannot drop %s: it has only %q", right, *list)
	}
	*list = without(*list, value)
	delete(rights.Expires, kind+"="+value)
	return nil
}

func (a Amendment) grant(rights *reports.Permissions, right string) error {
	kind, value, err := a.parse(right)
	if err != nil {
		return err
	}
	if kind == "tool" && !a.Until.IsZero() {
		return fmt.Errorf("cannot grant %s for a time: a tool is approved or withheld\n  next: leave out --until",
			right)
	}
	if kind == "tool" {
		rights.Withheld = without(rights.Withheld, value)
		return nil
	}
	if kind == "env" {
		if value, err = bindCredential(rights, value); err != nil {
			return fmt.Errorf("cannot grant %s: %w", right, err)
		}
	}
	if err := checkValue(kind, value); err != nil {
		return fmt.Errorf("cannot grant %s: %w", right, err)
	}
	list := listsByKind(rights)[kind]
	value = asListed(kind, value, *list)
	*list = with(*list, value)
	if a.Until.IsZero() {
		delete(rights.Expires, kind+"="+value)
	} else {
		rights.Expires[kind+"="+value] = a.Until
	}
	return nil
}

func (a Amendment) relabel(rights *reports.Permissions, correction string) error {
	tool, given, err := labels.Parse(correction)
	if err != nil {
		return fmt.Errorf("cannot label: %w", err)
	}
	if _, _, err := a.parse("tool=" + tool); err != nil {
		return err
	}
	rights.Labels = copyOf(rights.Labels)
	rights.Labels[tool] = given
	return nil
}

// asListed returns a host as a list spells it, since case means nothing in one.
func asListed(kind, value string, list []string) string {
	at := slices.IndexFunc(list, func(listed string) bool { return strings.EqualFold(listed, value) })
	if at < 0 || kind != "network" && kind != "private" {
		return value
	}
	return list[at]
}
