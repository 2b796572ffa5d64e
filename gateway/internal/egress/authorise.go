package egress

import (
	"bytes"
	"io"
	"net/http"
)

// Authorise returns a transport that puts real credentials into each request. If the host answers 401 and one of them
// can be renewed, the request is sent once more, so that the server never learns that a token had expired.
func Authorise(next http.RoundTripper, credentials []Credential) http.RoundTripper {
	if len(credentials) == 0 {
		return next
	}
	return authoriser{next: next, credentials: credentials}
}

type authoriser struct {
	next        http.RoundTripper
	credentials []Credential
}

func (a authoriser) RoundTrip(request *http.Request) (*http.Response, error) {
	body, canRepeat, err := keepBody(request)
	if err != nil {
		return nil, err
	}
	response, sent, err := a.send(request, body())
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	isRenewed := false
	for i, c := range a.credentials {
		if c.Secret.Renew(request.Context(), sent[i]) {
			isRenewed = true
		}
	}
	if !isRenewed || !canRepeat {
		return response, nil
	}
	_ = response.Body.Close()
	response, _, err = a.send(request, body())
	return response, err
}

// send sends a copy of a request, and returns the value that it used for each credential.
func (a authoriser) send(request *http.Request, body io.ReadCloser) (*http.Response, []string, error) {
	filled := request.Clone(request.Context())
	filled.Body = body
	var values []string
	for _, c := range a.credentials {
		value := c.Secret.Current(request.Context())
		c.swapFor(value).putInto(filled)
		values = append(values, value)
	}
	response, err := a.next.RoundTrip(filled)
	if err != nil {
		return nil, nil, err
	}
	response.Request = request // whoever reads the response must not find the real values through it
	if response.StatusCode < http.StatusBadRequest {
		for _, c := range a.credentials {
			c.Secret.Accepted()
		}
	}
	return response, values, nil
}

// keepBody returns the way to read a request's body, and whether that works more than once.
// A body that is large, or whose length is not known, is passed on as it comes.
func keepBody(request *http.Request) (body func() io.ReadCloser, canRepeat bool, err error) {
	isEmpty := request.Body == nil || request.Body == http.NoBody
	isSmall := request.ContentLength > 0 && request.ContentLength < maxLoginBody
	if isEmpty || !isSmall {
		return func() io.ReadCloser { return request.Body }, isEmpty, nil
	}
	defer request.Body.Close()
	kept, err := io.ReadAll(request.Body)
	if err != nil {
		return nil, false, err
	}
	return func() io.ReadCloser { return io.NopCloser(bytes.NewReader(kept)) }, true, nil
}
