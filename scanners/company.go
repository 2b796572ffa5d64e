package scanners

import (
	"context"

	"vet.invalid/vet/internal/config/textpolicy"
	"vet.invalid/vet/internal/mcp/surface"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/scanners/internal/consult"
	"vet.invalid/vet/scanners/internal/text"
)

// CompanyText applies a company's own rules to what a server said.
func CompanyText(said []surface.Speech, rules []textpolicy.Rule) []reports.Finding {
	return text.ScanByCompanyRules(said, rules)
}

// BreaksRule reports whether a text breaks a company's rule, just as it would in a server's listing or result.
func BreaksRule(example string, rule textpolicy.Rule) bool { return text.Breaks(example, rule) }

// SecondOpinion asks a language model about each part of some surfaces. A part that several share is asked about once.
func SecondOpinion(
	ctx context.Context, model textpolicy.SecondOpinion, surfaces ...[]byte,
) ([]reports.Finding, []reports.Gap) {
	var items []consult.Item
	isAsked := map[string]bool{}
	for _, advertised := range surfaces {
		for _, item := range consult.ItemsOf(advertised) {
			if !isAsked[item.Text] {
				isAsked[item.Text] = true
				items = append(items, item)
			}
		}
	}
	return consult.Ask(ctx, model, items)
}
