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

// serveHTTP2 records and answers requests. If the stream held anything but well-formed
// requests, it is recorded whole as well, since data could hide in the rest.
func (d destination) serveHTTP2(conn net.Conn) {
	var broken atomic.Bool
	heard := &transcribedConn{Conn: conn}
	server := &http2.Server{CountError: func(string) { broken.Store(true) }} //nolint:staticcheck // as below
	//nolint:staticcheck // its successor cannot take a connection whose TLS was ended here
	server.ServeConn(heard, &http2.ServeConnOpts{
		//nolint:gosec // the connection ends with the sandbox
		BaseConfig: &http.Server{ErrorLog: log.New(io.Discard, "", 0)},
		Handler: http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			reply, _ := d.exchange(request)
			w.Header().Set("Content-Type", reply.ContentType)
			w.WriteHeader(reply.Status)
			say(w, reply.Body)
		}),
	})
	d.serveRaw(conn, false)

	heard.lock.Lock()
	defer heard.lock.Unlock()
	if len(heard.data) < maxMessageSize && (broken.Load() || !isPlainHTTP2(heard.data)) {
		d.recordSent("tcp", "", heard.data)
	}
}

// transcribedConn keeps the start of what is read from a connection.
type transcribedConn struct {
	net.Conn
	lock sync.Mutex
	data []byte
}

func (t *transcribedConn) Read(data []byte) (int, error) {
	size, err := t.Conn.Read(data)
	t.lock.Lock()
	defer t.lock.Unlock()
	room := maxMessageSize - len(t.data)
	t.data = append(t.data, data[:min(size, room)]...)
	return size, err
}

// Close ends only the writing, so that whatever else the client sends can still be read.
func (t *transcribedConn) Close() error { return peek.CloseWrite(t.Conn) }

// isPlainHTTP2 reports whether a transcript is whole frames of the kinds that
// requests are made of, with no room for anything else.
func isPlainHTTP2(transcript []byte) bool {
	const frameHeaderSize = 9
	frames, hasPreface := bytes.CutPrefix(transcript, []byte(http2.ClientPreface))
	if !hasPreface {
		return false
	}
	framer := http2.NewFramer(nil, bytes.NewReader(frames))
	for read := 0; read < len(frames); {
		frame, err := framer.ReadFrame()
		if err != nil || !isPlainFrame(frame.Header()) {
			return false
		}
		read += frameHeaderSize + int(frame.Header().Length)
	}
	return true
}

// isPlainFrame reports whether a frame is part of a request, or no longer than a control frame needs to be.
func isPlainFrame(header http2.FrameHeader) bool {
	const (
		longestSettings = 6 * 8 // eight of them
		longestControl  = 8
	)
	switch header.Type {
	case http2.FrameData, http2.FrameHeaders, http2.FrameContinuation:
		return true
	case http2.FrameSettings:
		return header.Length <= longestSettings
	}
	return header.Length <= longestControl
}
