package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/desk"
)

var _ desk.Desk = (*Client)(nil)

func ask[Reply any](ctx context.Context, c *Client, method, path string, body any) (*Reply, error) {
	reply := new(Reply)
	return reply, c.call(ctx, method, path, body, reply)
}

func (c *Client) bytes(ctx context.Context, path string) ([]byte, error) {
	var content bytes.Buffer
	err := c.call(ctx, http.MethodGet, path, nil, &content)
	return content.Bytes(), err
}

func entryPath(reference string) string { return "/entries/" + url.PathEscape(reference) }

// List implements desk.Desk. It reads every page.
func (c *Client) List(ctx context.Context, q registry.Query) ([]desk.Listed, error) {
	for all := []desk.Listed{}; ; {
		query := url.Values{"search": {q.Text}, "status": {string(q.Status)}, "package": {q.Package}, "offset": {fmt.Sprint(len(all))}, "limit": {"1000"}}
		page, err := ask[desk.Entries](ctx, c, http.MethodGet, "/entries?"+query.Encode(), nil)
		if all = append(all, page.Entries...); err != nil || !page.More {
			return all, err
		}
	}
}

// Approved implements pipeline.Service.
func (c *Client) Approved(ctx context.Context) (entries []registry.Entry, err error) {
	listed, err := c.List(ctx, registry.Query{Status: reports.Approved})
	for _, l := range listed {
		entries = append(entries, l.Entry)
	}
	return entries, err
}

// AddHistory implements pipeline.Service.
func (c *Client) AddHistory(ctx context.Context, report *reports.Report) (*reports.Report, error) {
	compared, err := ask[desk.Comparison](ctx, c, http.MethodPost, "/comparisons", desk.Comparison{Report: report})
	if err != nil || compared.Report == nil {
		return nil, err
	}
	report.Findings = compared.Report.Findings
	report.Changes = compared.Report.Changes
	report.Coverage.Gaps = compared.Report.Coverage.Gaps
	report.Coverage.GapDetails = compared.Report.Coverage.GapDetails
	return compared.Predecessor, nil
}

// Report implements desk.Desk.
func (c *Client) Report(ctx context.Context, reference string) (*reports.Report, error) {
	return ask[reports.Report](ctx, c, http.MethodGet, entryPath(reference), nil)
}

// Evidence implements desk.Desk.
func (c *Client) Evidence(ctx context.Context, reference, kind string) ([]byte, error) {
	return c.bytes(ctx, entryPath(reference)+"/evidence/"+url.PathEscape(kind))
}

// Diff implements desk.Desk.
func (c *Client) Diff(ctx context.Context, from, to string) (*reports.Diff, error) {
	return ask[reports.Diff](ctx, c, http.MethodGet, entryPath(to)+"/diff?from="+url.QueryEscape(from), nil)
}

// Verify implements desk.Desk.
func (c *Client) Verify(ctx context.Context, reference string) (*registry.Approval, error) {
	return ask[registry.Approval](ctx, c, http.MethodGet, entryPath(reference)+"/approval", nil)
}

// Decide implements desk.Desk.
func (c *Client) Decide(ctx context.Context, reference string, decision desk.Decision) (*desk.Decided, error) {
	return ask[desk.Decided](ctx, c, http.MethodPost, entryPath(reference)+"/decisions", decision)
}

// Rescan implements desk.Desk. The service decides how many to check at once.
func (c *Client) Rescan(ctx context.Context, names []string, _ int) (*reports.Rescan, error) {
	return ask[reports.Rescan](ctx, c, http.MethodPost, "/rescans", desk.Names{Names: names})
}

// VerifyLog implements desk.Desk.
func (c *Client) VerifyLog(ctx context.Context, checkpoints [][]byte) (int64, error) {
	var saved desk.Checkpoints
	for _, checkpoint := range checkpoints {
		saved.Checkpoints = append(saved.Checkpoints, checkpoint)
	}
	length, err := ask[desk.Length](ctx, c, http.MethodPost, "/audit/verifications", saved)
	return length.Records, err
}

// Checkpoint implements desk.Desk.
func (c *Client) Checkpoint(ctx context.Context) ([]byte, error) {
	return c.bytes(ctx, "/audit/checkpoint")
}

// ExportLog implements desk.Desk.
func (c *Client) ExportLog(ctx context.Context, f registry.Filter, out io.Writer) error {
	query := url.Values{"server": {strings.TrimSuffix(f.Server+"@"+f.Image, "@")}, "user": {f.User}}
	for name, limit := range map[string]time.Time{"since": f.Since, "until": f.Until} {
		if !limit.IsZero() {
			query.Set(name, limit.Format(time.RFC3339))
		}
	}
	return c.call(ctx, http.MethodGet, "/audit/export?"+query.Encode(), nil, out)
}

// Upload takes a gateway's own records to the service.
func (c *Client) Upload(ctx context.Context, local *registry.Registry) error {
	return local.Upload(ctx, func(spool registry.Spool) (int64, error) {
		length, err := ask[desk.Length](ctx, c, http.MethodPost, "/audit/spools", spool)
		return length.Records, err
	})
}

// Keys implements desk.Desk.
func (c *Client) Keys(ctx context.Context) ([]registry.Key, error) {
	keys, err := ask[desk.Keys](ctx, c, http.MethodGet, "/keys", nil)
	return keys.Keys, err
}

// Tokens implements desk.Desk.
func (c *Client) Tokens(ctx context.Context) ([]access.Token, error) {
	tokens, err := ask[desk.Tokens](ctx, c, http.MethodGet, "/tokens", nil)
	return tokens.Tokens, err
}

// CreateToken implements desk.Desk.
func (c *Client) CreateToken(ctx context.Context, asked access.Token) (*access.Token, error) {
	return ask[access.Token](ctx, c, http.MethodPost, "/tokens", asked)
}

// RevokeToken implements desk.Desk.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodDelete, "/tokens/"+url.PathEscape(id), nil, nil)
}
