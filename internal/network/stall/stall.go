// Package stall ends requests whose body does not arrive. A server's own ReadTimeout would also end a large upload.
package stall

import (
	"io"
	"net/http"
	"time"
)

// slowestRate is the bytes in a second below which a body counts as stalled.
const slowestRate = 4 << 10

// Patience is how far a body may fall behind that rate.
const Patience = 10 * time.Second

// Guard fails the reading of a body that falls behind by more than patience, whether or not next reads it.
func Guard(next http.Handler, patience time.Duration) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.ContentLength == 0 {
			next.ServeHTTP(w, request)
			return
		}
		guarded := *request
		b := &body{ReadCloser: request.Body, control: http.NewResponseController(w), patience: patience, left: patience}
		guarded.Body = b
		b.setDeadline(time.Now().Add(patience)) // for the server, which reads what a handler leaves
		next.ServeHTTP(w, &guarded)
	})
}

// body counts only the time that it waits for the client, and not the time that its reader takes.
type body struct {
	io.ReadCloser
	control        *http.ResponseController
	patience, left time.Duration
}

func (b *body) Read(into []byte) (int, error) {
	began := time.Now()
	b.setDeadline(began.Add(b.left))
	count, err := b.ReadCloser.Read(into)
	earned := time.Duration(count) * time.Second / slowestRate
	b.left = min(b.left-time.Since(began)+earned, b.patience)
	if err == io.EOF {
		b.setDeadline(time.Time{}) // or it would end a request that takes long to answer
	}
	return count, err
}

func (b *body) setDeadline(deadline time.Time) {
	_ = b.control.SetReadDeadline(deadline) // it fails only for a connection that is gone, or is none
}
