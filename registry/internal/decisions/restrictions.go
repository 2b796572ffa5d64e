package decisions

import (
	"context"
	"reflect"
	"slices"

	"vet.invalid/vet/policy"
	"vet.invalid/vet/registry/internal/audit"
	"vet.invalid/vet/registry/internal/store"
	"vet.invalid/vet/reports"
)

// restrictionsKey is where the record of a person's approval says what is refused under its name from then on.
const restrictionsKey = "restrictions"

// restrictionsOn returns what admins have refused, withheld or limited in time under a name. It outlasts a revocation.
func (a *Authority) restrictionsOn(ctx context.Context, from store.Reader, name string) (policy.Restrictions, error) {
	records, err := a.log.Records(ctx, from, audit.Filter{OfEntries: true, Server: name})
	if err != nil || name == "" {
		return policy.Restrictions{}, err
	}
	for _, record := range slices.Backward(records) {
		var restrictions policy.Restrictions
		if record.Decode(restrictionsKey, &restrictions) {
			return restrictions, nil
		}
		var granted reports.Permissions
		if isApproval(record) && record.Detail["by_policy"] != true && record.Decode("permissions", &granted) {
			return restrictionsOfEarlier(from, record, granted), nil
		}
	}
	return policy.Restrictions{}, nil
}

// lastRestricting returns the last approval under a name that changed what is refused, or the zero Record.
// That changes what an approval of any other version would start from.
func (a *Authority) lastRestricting(ctx context.Context, from store.Reader, name string) (audit.Record, error) {
	records, err := a.log.Records(ctx, from, audit.Filter{OfEntries: true, Server: name})
	if err != nil || name == "" {
		return audit.Record{}, err
	}
	var last audit.Record
	var inForce policy.Restrictions
	for _, record := range records {
		var restrictions policy.Restrictions
		if record.Decode(restrictionsKey, &restrictions) && !reflect.DeepEqual(restrictions, inForce) {
			inForce = restrictions
			last = record
		}
	}
	return last, nil
}

func isApproval(record audit.Record) bool { return record.Kind == string(reports.Approved) }

// restrictionsOfEarlier works out what an approval of an earlier release refused: all that it left of what was asked.
func restrictionsOfEarlier(from store.Reader, approval audit.Record, granted reports.Permissions) policy.Restrictions {
	asked, err := from.ReportAt(approval.Text("report"))
	if err != nil {
		asked = &reports.Report{} // the withheld tools and the end dates are known even so
	}
	asked.Permissions.Withheld = nil
	asked.Permissions.Expires = nil
	return policy.Restrictions{}.After(asked, granted)
}

// proposedRights returns the rights that an entry has, or that its approval would start from, and those that it asks
// for but is refused. asked are those of its stored report.
func proposedRights(
	e store.Entry, asked reports.Permissions, records imageRecords, restrictions policy.Restrictions,
) (rights reports.Permissions, refused []string) {
	rights = asked
	for _, record := range records.of(e) {
		var granted reports.Permissions
		if isApproval(record) && record.Decode("permissions", &granted) {
			rights = granted
		}
	}
	if !e.Signed {
		rights, _ = restrictions.Apply(rights)
	}
	_, refused = restrictions.Apply(asked)
	held := policy.FormatRights(rights)
	return rights, slices.DeleteFunc(refused, func(right string) bool { return slices.Contains(held, right) })
}
