package proxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"vet.invalid/vet/internal/network/confine"
)

const maxDownload = 2 << 30

// Download fetches a URL that a target names, through the host's proxy but with none of the host's logins.
func Download(ctx context.Context, address string) (*http.Response, error) {
	u, err := newUpstream("")
	if err != nil {
		return nil, err
	}
	clear(u.authorization) // a stranger chose this address
	u.client.Transport = confine.Transport{Inner: u.client.Transport}
	return u.get(ctx, address, nil)
}

// Save writes a response's body to a file, and closes it. It returns the SHA-256, which must equal want if that is set.
func Save(response *http.Response, path, want string) (string, error) {
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the server answered %s", response.Status)
	}
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	sum, size, err := copyAndHash(file, io.LimitReader(response.Body, maxDownload+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return "", err
	}
	if size > maxDownload {
		return "", fmt.Errorf("it is larger than %d GiB", maxDownload>>30)
	}
	if want != "" && !strings.EqualFold(sum, want) {
		return "", fmt.Errorf("its SHA-256 is %s, where %s was announced", sum, want)
	}
	return sum, nil
}
