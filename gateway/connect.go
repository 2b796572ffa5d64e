package gateway

import (
	"context"
	"io"
	"net/http"
	"strings"

	"vet.invalid/vet/gateway/internal/backend"
	"vet.invalid/vet/gateway/internal/checks"
	"vet.invalid/vet/gateway/internal/session"
	"vet.invalid/vet/gateway/internal/transport"
	"vet.invalid/vet/gateway/internal/violation"
	"vet.invalid/vet/internal/text/safetext"
)

// Connect serves another gateway, which is at a URL, to one client on a pair of streams. That one does all the
// checking. authorised puts the user's token into requests.
func Connect(ctx context.Context, url string, authorised http.RoundTripper, in io.Reader, out io.Writer) error {
	schemas := &checks.ListedSchemas{}
	remote := backend.Remote{Name: url, URL: url, SchemaOf: schemas.Of}
	open := func(toClient session.Deliver) (transport.Session, error) {
		relay := relayed{Session: session.New(ctx, toClient)}
		return relay, relay.Start(session.Config{
			Checks: checks.Lists{FromServer: checks.List{schemas}},
			Connect: func(ctx context.Context, failed func(string, error)) (session.Conn, error) {
				return remote.ConnectBy(ctx, authorised, failed), nil
			},
			OverHTTP:   true,
			Recheck:    func(context.Context) error { return nil },
			CleanError: onOneLine,
			Report:     func(violation.Violation) bool { return false },
			Record:     func(string, map[string]any) {},
		})
	}
	return transport.ServeStdio(ctx, open, in, out)
}

// relayed is a session that has no approval of its own.
type relayed struct{ *session.Session }

func (relayed) SchemaOf(string) []byte { return nil }

func (r relayed) Wait() error {
	if reason := r.Session.Wait(); !session.IsOrderly(reason) {
		return reason
	}
	return nil
}

func onOneLine(err error) string {
	return safetext.Masked(strings.ReplaceAll(err.Error(), "\n  ", "; "))
}
