// Package listener opens the sockets of vet serve and vet run --listen, and keeps their tokens from travelling in the
// clear.
package listener

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"vet.invalid/vet/internal/network/stall"
)

// TLS says how a socket's connections are encrypted. The zero value allows only loopback.
type TLS struct {
	CertFile, KeyFile string
	// BehindProxy is set if a proxy in front does the encrypting.
	BehindProxy bool
}

// Socket is a TCP socket that is listening.
type Socket struct {
	net.Listener
	URL     string // its scheme and address
	Exposed bool   // it listens beyond loopback
}

// Open listens on address. It refuses plain HTTP beyond loopback, with advice on how to set up TLS.
func Open(address string, security TLS, advice string) (Socket, error) {
	plain, err := net.Listen("tcp", address)
	if err != nil {
		return Socket{}, fmt.Errorf("%w\n  next: choose another address with --listen", err)
	}
	socket, err := secure(plain, security, advice)
	if err != nil {
		_ = plain.Close()
		return Socket{}, err
	}
	return socket, nil
}

func secure(plain net.Listener, security TLS, advice string) (Socket, error) {
	address := plain.Addr().(*net.TCPAddr)
	exposed := !address.IP.IsLoopback()
	if security.CertFile == "" {
		if exposed && !security.BehindProxy {
			return Socket{}, errors.New("beyond loopback, tokens would travel in the clear\n  next: " + advice)
		}
		return Socket{Listener: plain, URL: "http://" + address.String(), Exposed: exposed}, nil
	}
	certificate, err := tls.LoadX509KeyPair(security.CertFile, security.KeyFile)
	if err != nil {
		return Socket{}, err
	}
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	return Socket{Listener: tls.NewListener(plain, config), URL: "https://" + address.String(), Exposed: exposed}, nil
}

// Serve answers HTTP requests until the context ends, and then cuts off every connection at once.
// It writes the errors of single connections to stderr.
func (s Socket) Serve(ctx context.Context, handler http.Handler, stderr io.Writer) error {
	server := &http.Server{
		Handler:           stall.Guard(handler, stall.Patience),
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       5 * time.Minute,
		ErrorLog:          log.New(stderr, "vet: ", 0),
	}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(s); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
