package client

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"vet.invalid/vet/registry"
	"vet.invalid/vet/reports"
	"vet.invalid/vet/service/internal/access"
	"vet.invalid/vet/service/internal/operations"
	"vet.invalid/vet/service/internal/wire"
)

var _ operations.Operations = (*Client)(nil)

func entryPath(reference string) string {
	return "/entries/" + url.PathEscape(reference)
}

// List implements operations.Operations. It reads every page.
func (c *Client) List(ctx context.Context, query registry.Query) ([]operations.Listed, error) {
	parameters := url.Values{
		"search":  {query.Text},
		"status":  {string(query.Status)},
		"package": {query.Package},
		"limit":   {"1000"},
	}
	if query.ContentsUnknown {
		parameters.Set("contents", "unknown")
	}
	all := []operations.Listed{}
	for {
		parameters.Set("offset", strconv.Itoa(len(all)))
		page, err := callJSON[wire.Entries](ctx, c, http.MethodGet, "/entries?"+parameters.Encode(), nil)
		if err != nil {
			return nil, err
		}
		all = append(all, page.Entries...)
		if !page.More {
			return all, nil
		}
	}
}

// Report implements operations.Operations.
func (c *Client) Report(ctx context.Context, reference string) (*reports.Report, error) {
	return callJSON[reports.Report](ctx, c, http.MethodGet, entryPath(reference), nil)
}

// Evidence implements operations.Operations.
func (c *Client) Evidence(ctx context.Context, reference, kind string) ([]byte, error) {
	return c.download(ctx, entryPath(reference)+"/evidence/"+url.PathEscape(kind))
}

// Diff implements operations.Operations.
func (c *Client) Diff(ctx context.Context, from, to string) (*reports.Diff, error) {
	return callJSON[reports.Diff](ctx, c, http.MethodGet, entryPath(to)+"/diff?from="+url.QueryEscape(from), nil)
}

// Verify implements operations.Operations.
func (c *Client) Verify(ctx context.Context, reference string) (*registry.Approval, error) {
	return callJSON[registry.Approval](ctx, c, http.MethodGet, entryPath(reference)+"/approval", nil)
}

// Decide implements operations.Operations.
func (c *Client) Decide(
	ctx context.Context, reference string, decision operations.Decision,
) (*operations.Decided, error) {
	return callJSON[operations.Decided](ctx, c, http.MethodPost, entryPath(reference)+"/decisions", decision)
}

// Rescan implements operations.Operations. The service decides how many entries to check at once.
func (c *Client) Rescan(ctx context.Context, names []string, _ int, progress func(string)) (*reports.Rescan, error) {
	progress("waiting for the service's workers")
	return callJSON[reports.Rescan](ctx, c, http.MethodPost, "/rescans", wire.Names{Names: names})
}

// VerifyLog implements operations.Operations.
func (c *Client) VerifyLog(ctx context.Context, checkpoints [][]byte) (int64, error) {
	var saved wire.Checkpoints
	for _, checkpoint := range checkpoints {
		saved.Checkpoints = append(saved.Checkpoints, checkpoint)
	}
	length, err := callJSON[wire.Length](ctx, c, http.MethodPost, "/audit/verifications", saved)
	if err != nil {
		return 0, err
	}
	return length.Records, nil
}

// Checkpoint implements operations.Operations.
func (c *Client) Checkpoint(ctx context.Context) ([]byte, error) {
	return c.download(ctx, "/audit/checkpoint")
}

// ReadLog implements operations.Operations. It reads an export as that arrives, and checks it by the service's keys.
func (c *Client) ReadLog(ctx context.Context, filter registry.Filter, visit func(registry.Record) error) error {
	keys, err := c.Keys(ctx)
	if err != nil {
		return err
	}
	export, writer := io.Pipe()
	downloaded := make(chan error, 1)
	go func() {
		downloaded <- c.ExportLog(ctx, filter, writer)
		_ = writer.Close()
	}()
	_, readErr := registry.ReadExport(export, trustedKeys(keys), visit)
	_ = export.Close() // this ends the download, if the reading stopped early

	// A download that failed also leaves the export cut off, and its own error says why.
	if err := <-downloaded; err != nil {
		return err
	}
	return readErr
}

// trustedKeys returns the PEM of each key that has not been distrusted.
func trustedKeys(keys []registry.Key) []string {
	var trusted []string
	for _, key := range keys {
		if !key.Distrusted {
			trusted = append(trusted, key.Public)
		}
	}
	return trusted
}

// ExportLog implements operations.Operations.
func (c *Client) ExportLog(ctx context.Context, filter registry.Filter, out io.Writer) error {
	return c.call(ctx, http.MethodGet, "/audit/export?"+filterParameters(filter).Encode(), nil, out)
}

// filterParameters writes a filter so that operations.ParseFilter reads it back.
func filterParameters(filter registry.Filter) url.Values {
	parameters := url.Values{
		"server": {strings.TrimSuffix(filter.Server+"@"+filter.Image, "@")},
		"user":   {filter.User},
	}
	if !filter.Since.IsZero() {
		parameters.Set("since", filter.Since.Format(time.RFC3339))
	}
	if !filter.Until.IsZero() {
		parameters.Set("until", filter.Until.Format(time.RFC3339))
	}
	return parameters
}

// Keys implements operations.Operations.
func (c *Client) Keys(ctx context.Context) ([]registry.Key, error) {
	reply, err := callJSON[wire.Keys](ctx, c, http.MethodGet, "/keys", nil)
	if err != nil {
		return nil, err
	}
	return reply.Keys, nil
}

// Tokens implements operations.Operations.
func (c *Client) Tokens(ctx context.Context) ([]access.Token, error) {
	reply, err := callJSON[wire.Tokens](ctx, c, http.MethodGet, "/tokens", nil)
	if err != nil {
		return nil, err
	}
	return reply.Tokens, nil
}

// CreateToken implements operations.Operations.
func (c *Client) CreateToken(ctx context.Context, asked access.Token) (*access.Token, error) {
	return callJSON[access.Token](ctx, c, http.MethodPost, "/tokens", asked)
}

// RevokeToken implements operations.Operations.
func (c *Client) RevokeToken(ctx context.Context, id string) error {
	return c.call(ctx, http.MethodDelete, "/tokens/"+url.PathEscape(id), nil, nil)
}
