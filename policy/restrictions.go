package policy

import (
	"slices"
	"strings"
	"time"

	"vet.invalid/vet/reports"
)

// Restrictions are what admins have refused, withheld or limited in time under one name.
// They hold for each later submission of it, until an admin says otherwise.
type Restrictions struct {
	Refused  []string             `json:"refused,omitempty"` // rights, as KIND=VALUE
	Withheld []string             `json:"withheld_tools,omitempty"`
	Expires  map[string]time.Time `json:"expires,omitempty"` // by KIND=VALUE
}

// Apply returns some rights as they are under the restrictions, and those of them that it took away.
func (r Restrictions) Apply(rights reports.Permissions) (left reports.Permissions, refused []string) {
	lists := listsByKind(&rights)
	for _, right := range FormatRights(rights) {
		kind, value, _ := strings.Cut(right, "=")
		end, isLimited := r.Expires[right]
		ownEnd, hasOwnEnd := rights.Expires[right]
		switch {
		case slices.Contains(r.Refused, right):
			*lists[kind] = without(*lists[kind], value)
			refused = append(refused, right)
		case isLimited && (!hasOwnEnd || end.Before(ownEnd)):
			rights.Expires = copyOf(rights.Expires)
			rights.Expires[right] = end
		}
	}
	for _, tool := range r.Withheld {
		rights.Withheld = with(rights.Withheld, tool)
	}
	if len(refused) > 0 {
		rights.Credentials = reachableBindings(rights)
	}
	return rights, refused
}

// After returns the restrictions once an admin, who was shown a report's rights, has granted some others.
// Only what the admin changed counts, so that to approve one version lifts nothing that was refused to another.
func (r Restrictions) After(shown *reports.Report, granted reports.Permissions) Restrictions {
	// A right that only moved with a setting was neither refused nor granted.
	settled := *shown
	settled.Permissions = granted
	proposed := InheritSettings(shown, &settled)
	before := FormatRights(proposed)
	after := FormatRights(granted)

	next := Restrictions{
		Refused: changed(r.Refused, notIn(before, after), notIn(after, before)),
		Withheld: changed(r.Withheld, notIn(granted.Withheld, proposed.Withheld),
			notIn(proposed.Withheld, granted.Withheld)),
		Expires: copyOf(r.Expires),
	}
	for _, right := range after {
		end, isLimited := granted.Expires[right]
		isAsProposed := slices.Contains(before, right) && end.Equal(proposed.Expires[right])
		switch {
		case isAsProposed:
		case isLimited:
			next.Expires[right] = end
		default:
			delete(next.Expires, right)
		}
	}
	return next
}

// changed returns a sorted list with some items added, and others taken out.
func changed(list, added, removed []string) []string {
	list = notIn(slices.Concat(list, added), removed)
	slices.Sort(list)
	return slices.Compact(list)
}

func notIn(list, others []string) []string {
	return slices.DeleteFunc(slices.Clone(list), func(item string) bool { return slices.Contains(others, item) })
}
