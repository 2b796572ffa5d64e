package proxy

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"golang.org/x/sync/errgroup"
)

// AnswersAlike asks a registry all that a build once asked, and reports whether every byte of every answer is the same.
func AnswersAlike(ctx context.Context, registry Registry, earlier []Decision) bool {
	const atOnce = 16
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for _, decision := range earlier {
		group.Go(func() error { return replay(ctx, registry, decision) })
	}
	return group.Wait() == nil
}

// replay repeats a request, and fails unless the answer is the one on record.
func replay(ctx context.Context, registry Registry, earlier Decision) error {
	method, address, _ := strings.Cut(earlier.Request, " ")
	request, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return err
	}
	request.Header = earlier.Header
	response, err := fetch(registry, request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	digest, _, err := copyAndHash(io.Discard, response.Body)
	if err != nil {
		return err
	}
	bodyWasServed := earlier.Status == http.StatusOK // an error page never reaches the build
	if response.StatusCode != earlier.Status || bodyWasServed && digest != earlier.Digest {
		return errors.New("it has changed")
	}
	return nil
}
