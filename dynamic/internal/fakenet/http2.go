package fakenet

import (
	"bytes"
	"io"
	"log"
	"net"
	"net/http"
	"sync"
	"sync/atomic"

	"golang.org/x/net/http2"

	"vet.invalid/vet/internal/network/peek"
)

func (d destination) serveHTTP2(conn net.Conn, scheme string) {
	var broken atomic.Bool
	heard := &transcribed{Conn: conn}
	server := &http2.Server{CountError: func(string) { broken.Store(true) }} //nolint:staticcheck // as below
	server.ServeConn(heard, &http2.ServeConnOpts{                            //nolint:staticcheck // its successor cannot take a connection whose TLS was ended here
		BaseConfig: &http.Server{ErrorLog: log.New(io.Discard, "", 0)}, //nolint:gosec // the connection ends with the sandbox
		Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			contentType, body, _ := d.exchange(request, scheme)
			w.Header().Set("Content-Type", contentType)
			_, _ = io.WriteString(w, body)
		}),
	})
	d.serveRaw(conn, true)
	heard.lock.Lock()
	defer heard.lock.Unlock()
	if len(heard.data) < maxMessageSize && (broken.Load() || !isPlainHTTP2(heard.data)) {
		d.recordSent("tcp", "", heard.data)
	}
}

// transcribed keeps what is read from a connection, and leaves it open.
type transcribed struct {
	net.Conn
	lock sync.Mutex
	data []byte
}

func (t *transcribed) Read(data []byte) (int, error) {
	n, err := t.Conn.Read(data)
	t.lock.Lock()
	defer t.lock.Unlock()
	t.data = append(t.data, data[:min(n, maxMessageSize-len(t.data))]...)
	return n, err
}

func (t *transcribed) Close() error { return peek.CloseWrite(t.Conn) }

// isPlainHTTP2 reports whether a transcript is whole frames of the kinds that requests are made of, with no room for anything else.
func isPlainHTTP2(transcript []byte) bool {
	frames, greeted := bytes.CutPrefix(transcript, []byte(http2.ClientPreface))
	reader := http2.NewFramer(nil, bytes.NewReader(frames))
	for read := 0; greeted && read < len(frames); {
		frame, err := reader.ReadFrame()
		if err != nil {
			return false
		}
		const headerSize, widestControl, mostSettings = 9, 8, 6 * 8
		header := frame.Header()
		isContent := header.Type == http2.FrameData || header.Type == http2.FrameHeaders || header.Type == http2.FrameContinuation
		if !isContent && header.Length > widestControl && (header.Type != http2.FrameSettings || header.Length > mostSettings) {
			return false
		}
		read += headerSize + int(header.Length)
	}
	return greeted
}
