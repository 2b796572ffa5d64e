package operations

import (
	"context"
	"fmt"
	"slices"

	"vet.invalid/vet/internal/mcp/labels"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
)

// maxPartners is how many approved servers are looked at for one warning. A set is mostly found among the first few.
const maxPartners = 50

// theft holds the labels that a theft takes.
var theft = []string{labels.Untrusted, labels.Private, labels.Sends}

// Together warns of servers that between them read untrusted text, read private data and send. The set has the server
// of a report, unless that is nil, and approved ones. It returns "" if there is no such set.
func (l Local) Together(ctx context.Context, report *reports.Report) (string, error) {
	holders := labelHolders{}
	if report != nil {
		holders.add(report)
		if len(holders) == 0 || report.Status == reports.Rejected || report.Status == reports.Revoked {
			return "", nil
		}
	}
	approved, err := l.Registry.List(ctx, registry.Query{Status: reports.Approved, Limit: maxPartners})
	if err != nil {
		return "", err
	}
	for _, entry := range approved {
		if len(holders) == len(theft) {
			break
		}
		// One that cannot be read cannot run either.
		if other, err := l.Registry.Report(ctx, entry); err == nil && (report == nil || entry.Name != report.Name) {
			holders.add(other)
		}
	}
	return holders.warning(), nil
}

// labelHolders names a server for each label of a theft.
type labelHolders map[string]string

func (h labelHolders) add(report *reports.Report) {
	var tools []string
	for _, tool := range surface.AllTools(report.Surface, report.Variants) {
		if !slices.Contains(report.Permissions.Withheld, tool.Name) {
			tools = append(tools, tool.Name)
		}
	}
	for _, label := range labels.ByTool(report.LabelsInForce()).OfAny(tools) {
		if h[label] == "" && slices.Contains(theft, label) {
			h[label] = report.Name
		}
	}
}

func (h labelHolders) warning() string {
	if len(h) < len(theft) {
		return ""
	}
	if h[labels.Untrusted] == h[labels.Private] && h[labels.Private] == h[labels.Sends] {
		return fmt.Sprintf("%s can leak data by itself: it reads untrusted text, reads private data and sends. "+
			"To guard that, set gateway.flows to ask.", h[labels.Sends])
	}
	return fmt.Sprintf("Together these can leak data: %s reads untrusted text, %s reads private data and %s sends. "+
		"To guard that, use vet run --all.", h[labels.Untrusted], h[labels.Private], h[labels.Sends])
}
