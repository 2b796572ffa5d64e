package client

import (
	"context"
	"net/http"

	"vet.invalid/vet/pipeline"
	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/wire"
)

// A dry run or a scan on this machine is compared with what the service has approved.
var _ pipeline.Service = (*Client)(nil)

// Approved implements pipeline.Service.
func (c *Client) Approved(ctx context.Context) ([]registry.Entry, error) {
	listed, err := c.List(ctx, registry.Query{Status: reports.Approved})
	if err != nil {
		return nil, err
	}
	var entries []registry.Entry
	for _, item := range listed {
		entries = append(entries, item.Entry)
	}
	return entries, nil
}

// AddHistory implements pipeline.Service. It adds to report what the service knows of the server,
// and returns the report of its approved predecessor, if it has one.
func (c *Client) AddHistory(ctx context.Context, report *reports.Report) (*reports.Report, error) {
	compared, err := callJSON[wire.Comparison](ctx, c, http.MethodPost, "/comparisons", wire.Comparison{Report: report})
	if err != nil {
		return nil, err
	}
	if compared.Report == nil {
		return nil, nil
	}
	report.Findings = compared.Report.Findings
	report.Changes = compared.Report.Changes
	report.Coverage.Gaps = compared.Report.Coverage.Gaps
	report.Coverage.GapDetails = compared.Report.Coverage.GapDetails
	return compared.Predecessor, nil
}
