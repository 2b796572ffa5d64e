package oauth

import (
	"bufio"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"

	"vet.invalid/vet/internal/text/safetext"
)

const (
	callbackPath = "/callback"
	// personLimit is how long a person has to sign in.
	personLimit = 10 * time.Minute
)

// Person is whoever signs in, in a browser on this machine or on another.
type Person struct {
	// Visit sends them to a URL, which has been checked.
	Visit func(address string)
	// Pasted, if set, gives the URL at which their browser ended, if that could not reach this machine.
	Pasted io.Reader
	Port   int // of loopback, to which the browser is sent back; 0 is any
}

// askPerson gets a token by the authorization code flow, with PKCE.
func (l *login) askPerson(
	ctx context.Context, web *http.Client, metadata *oauthex.AuthServerMeta, person Person,
) error {
	if !slices.Contains(metadata.CodeChallengeMethodsSupported, "S256") {
		return errors.New("its issuer does not offer PKCE, without which a sign-in can be stolen")
	}
	if err := l.typedHosts().checkURL(metadata.AuthorizationEndpoint); err != nil {
		return err
	}
	socket, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", person.Port))
	if err != nil {
		return err
	}
	defer socket.Close()
	redirect := "http://" + socket.Addr().String() + callbackPath
	if l.Client.ID == "" {
		if l.Client, err = register(ctx, web, metadata, redirect); err != nil {
			return err
		}
	}
	config := oauth2.Config{
		ClientID:     l.Client.ID,
		ClientSecret: l.Client.Secret,
		Endpoint: oauth2.Endpoint{
			AuthURL:   metadata.AuthorizationEndpoint,
			TokenURL:  l.TokenURL,
			AuthStyle: l.Client.AuthStyle,
		},
		RedirectURL: redirect,
		Scopes:      l.Scopes,
	}
	state := rand.Text()
	verifier := oauth2.GenerateVerifier()
	resource := oauth2.SetAuthURLParam("resource", l.Resource)
	options := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier), resource}
	if slices.Contains(metadata.ScopesSupported, offlineScope) {
		config.Scopes = union(l.Scopes, []string{offlineScope})
		options = append(options, oauth2.ApprovalForce) // without which OpenID has the issuer ignore that scope
	}
	answer, err := person.answer(ctx, socket, config.AuthCodeURL(state, options...), state)
	if err != nil {
		return err
	}
	if err := checkAnswer(answer, metadata); err != nil {
		return err
	}
	ctx = context.WithValue(ctx, oauth2.HTTPClient, web)
	l.Token, err = config.Exchange(ctx, answer.Get("code"), oauth2.VerifierOption(verifier), resource)
	return issuersError(err)
}

// answer sends the person to an address, and returns the parameters with which the issuer sends them back.
func (p Person) answer(ctx context.Context, socket net.Listener, address, state string) (url.Values, error) {
	answers := make(chan url.Values, 1)
	take := func(answer url.Values) bool {
		if answer.Get("state") != state { // any page or program can call a port of loopback
			return false
		}
		select {
		case answers <- answer:
		default:
		}
		return true
	}
	callback := func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path != callbackPath || !take(request.URL.Query()) {
			http.Error(w, "This is not the sign-in that vet is waiting for.", http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, "vet has the answer. You can close this page, and go back to the terminal.")
	}
	server := &http.Server{Handler: http.HandlerFunc(callback), ReadHeaderTimeout: requestLimit}
	go func() { _ = server.Serve(socket) }()
	defer finishServing(server)
	if p.Pasted != nil {
		go readPasted(p.Pasted, take)
	}
	p.Visit(address)
	select {
	case answer := <-answers:
		return answer, nil
	case <-time.After(personLimit):
		return nil, errors.New("no one signed in within ten minutes")
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// finishServing lets the browser have its page, but does not wait for a connection that it has opened in reserve.
func finishServing(server *http.Server) {
	ctx, cancel := context.WithTimeout(context.Background(), 200*time.Millisecond)
	defer cancel()
	_ = server.Shutdown(ctx)
	_ = server.Close()
}

func readPasted(pasted io.Reader, take func(url.Values) bool) {
	for lines := bufio.NewScanner(pasted); lines.Scan(); {
		address, err := url.Parse(strings.Trim(lines.Text(), " \t\r\"'<>"))
		if err == nil && take(address.Query()) {
			return
		}
	}
}

// checkAnswer refuses an error, and an answer that another issuer gave (RFC 9207).
func checkAnswer(answer url.Values, metadata *oauthex.AuthServerMeta) error {
	mustName := metadata.AuthorizationResponseIssParameterSupported || answer.Has("iss")
	if mustName && answer.Get("iss") != metadata.Issuer {
		return fmt.Errorf("the answer is from %q, and not from %s",
			safetext.Clip(answer.Get("iss"), 200), metadata.Issuer)
	}
	if answer.Get("code") == "" {
		reason := strings.TrimSpace(answer.Get("error") + " " + answer.Get("error_description"))
		return errors.New("the issuer refused: " + safetext.Clip(reason, 200))
	}
	return nil
}
