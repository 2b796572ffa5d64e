package proxy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"vet.invalid/vet/internal/network/confine"
)

// upstream reaches registries as the host is set up to.
type upstream struct {
	client *http.Client
	// authorization maps "//host/path/" to the header for URLs that start so.
	authorization map[string]string
}

func newUpstream(proxyURL string, caFiles ...string) (*upstream, error) {
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	for _, file := range caFiles {
		if file == "" {
			continue
		}
		pem, err := os.ReadFile(file)
		if err != nil {
			return nil, fmt.Errorf("read the configured CA file: %w", err)
		}
		roots.AppendCertsFromPEM(pem)
	}
	settings := httpproxy.FromEnvironment()
	if proxyURL != "" {
		settings.HTTPProxy, settings.HTTPSProxy = proxyURL, proxyURL
	}
	proxyFor := settings.ProxyFunc()
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.Proxy = func(r *http.Request) (*url.URL, error) { return proxyFor(r.URL) }
	transport.TLSClientConfig = &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12}
	transport.MaxIdleConnsPerHost, transport.ResponseHeaderTimeout = 32, 3*time.Minute
	return &upstream{client: &http.Client{Transport: transport}, authorization: netrcLogins()}, nil
}

// registry parses a registry's URL, and moves any login in it to the host's side.
func (u *upstream) registry(address string) (*url.URL, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Host == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return nil, errors.New("the host's settings name a package registry that is not an http or https URL")
	}
	if parsed.User != nil {
		password, _ := parsed.User.Password()
		u.authorization["//"+parsed.Host+"/"] = basic(parsed.User.Username(), password)
		parsed.User = nil
	}
	return parsed, nil
}

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// get follows redirects, to which net/http sends no token unless the host is the same.
func (u *upstream) get(ctx context.Context, address string, header http.Header) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"Accept", "Accept-Encoding"} {
		if value := header.Get(name); value != "" {
			request.Header.Set(name, value)
		}
	}
	longest := ""
	for prefix := range u.authorization {
		if strings.HasPrefix("//"+request.URL.Host+request.URL.Path, prefix) && len(prefix) > len(longest) {
			longest = prefix
		}
	}
	if longest != "" {
		request.Header.Set("Authorization", u.authorization[longest])
	}
	const tries = 3
	for try := 1; ; try++ {
		response, err := u.client.Do(request)
		if err == nil && response.StatusCode < 500 && response.StatusCode != http.StatusTooManyRequests {
			return response, nil
		}
		if err == nil {
			_ = response.Body.Close()
			err = fmt.Errorf("%s answered %s", request.URL.Host, response.Status)
		}
		if try == tries || ctx.Err() != nil {
			return nil, err
		}
		time.Sleep(time.Duration(try) * 300 * time.Millisecond)
	}
}

// netrcLogins reads "machine HOST login USER password SECRET", which pip and go both honour.
func netrcLogins() map[string]string {
	text, _ := os.ReadFile(cmp.Or(os.Getenv("NETRC"), inHome(".netrc")))
	logins, words := map[string]string{}, strings.Fields(string(text))
	var machine, login string
	for i := 0; i+1 < len(words); i++ {
		switch words[i] {
		case "default":
			machine = ""
			continue
		case "machine":
			machine = words[i+1]
		case "login":
			login = words[i+1]
		case "password":
			if machine != "" {
				logins["//"+machine+"/"] = basic(login, words[i+1])
			}
		default:
			continue
		}
		i++
	}
	return logins
}

func inHome(name string) string {
	home, _ := os.UserHomeDir()
	return filepath.Join(home, name)
}

// Download fetches a URL as the host is set up to, for a target that names one.
func Download(ctx context.Context, address string) (*http.Response, error) {
	u, err := newUpstream("")
	if err != nil {
		return nil, err
	}
	clear(u.authorization) // a stranger chose this address
	u.client.Transport = confine.Transport{Inner: u.client.Transport}
	return u.get(ctx, address, nil)
}

const maxDownload = 2 << 30

// Save writes a response to a file and returns its SHA-256, which must equal want if that is set.
func Save(response *http.Response, path, want string) (string, error) {
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the server answered %s", response.Status)
	}
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(file, hash), io.LimitReader(response.Body, maxDownload+1))
	sum := hex.EncodeToString(hash.Sum(nil))
	switch err = errors.Join(err, file.Close()); {
	case err != nil:
		return "", err
	case size > maxDownload:
		return "", fmt.Errorf("it is larger than %d GiB", maxDownload>>30)
	case want != "" && !strings.EqualFold(sum, want):
		return "", fmt.Errorf("its SHA-256 is %s, where %s was announced", sum, want)
	}
	return sum, nil
}
