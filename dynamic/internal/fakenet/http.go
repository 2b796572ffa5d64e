package fakenet

import (
	"bufio"
	"bytes"
	"crypto/sha1" //nolint:gosec // the WebSocket handshake is defined with it
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	"vet.invalid/vet/internal/network/peek"
	"vet.invalid/vet/internal/text/safetext"
)

func (d destination) serveHTTP1(conn net.Conn, scheme string) {
	var raw bytes.Buffer
	reader := bufio.NewReader(io.TeeReader(io.LimitReader(conn, 8*maxMessageSize), &raw))
	for {
		request, err := http.ReadRequest(reader)
		if err != nil { // what is not quite HTTP is still data
			d.recordSent("tcp", "", raw.Bytes())
			d.serveRaw(conn, true)
			return
		}
		if request.Header.Get("Expect") != "" {
			_, _ = io.WriteString(conn, "HTTP/1.1 100 Continue\r\n\r\n")
		}
		contentType, body, whole := d.exchange(request, scheme)
		if !whole { // there is no telling where the next request starts
			d.recordSent("tcp", "", raw.Bytes())
			d.serveRaw(conn, true)
			return
		}
		raw.Next(raw.Len() - reader.Buffered())
		if key := request.Header.Get("Sec-WebSocket-Key"); key != "" {
			d.serveWebSocket(peek.Through(conn, reader), key)
			return
		}
		response := fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n", contentType, len(body))
		if request.Method != http.MethodHead {
			response += body
		}
		if _, err := io.WriteString(conn, response); err == nil && request.Close {
			_ = peek.CloseWrite(conn)
			d.serveRaw(peek.Through(conn, reader), true)
			return
		}
	}
}

// exchange records a request in the form of HTTP/1.1, and returns the reply to it.
func (d destination) exchange(request *http.Request, scheme string) (contentType, reply string, whole bool) {
	var text bytes.Buffer
	fmt.Fprintf(&text, "%s %s\r\nHost: %s\r\n", request.Method, request.RequestURI, request.Host)
	_ = request.Header.Write(&text)
	text.WriteString("\r\n")
	size, err := io.CopyN(&text, request.Body, maxMessageSize)
	if whole = err == io.EOF; size == maxMessageSize { //nolint:errorlint // CopyN returns this very error
		d.net.log.Lose(1)
	}
	_ = request.Trailer.Write(&text)
	line := safetext.Clip(fmt.Sprintf("%s %s://%s%s", request.Method, scheme, d.host, request.URL.Path), 200)
	if d.recordSent(scheme, line, text.Bytes()); d.net.Lists[line] {
		return "application/json", "[]", whole
	}
	_, body, _ := bytes.Cut(text.Bytes(), []byte("\r\n\r\n"))
	if reply := graphQLReply(request, body); reply != "" {
		return "application/json", reply, whole
	}
	contentType, reply = d.replyTo(request)
	return contentType, reply, whole
}

func (d destination) serveWebSocket(conn net.Conn, key string) {
	accept := sha1.Sum([]byte(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11")) //nolint:gosec // as above
	_, _ = fmt.Fprintf(conn, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n",
		base64.StdEncoding.EncodeToString(accept[:]))
	read := func(size uint64) []byte {
		data, _ := io.ReadAll(io.LimitReader(conn, int64(min(size, maxMessageSize))))
		return data
	}
	for {
		head := read(2)
		if len(head) < 2 {
			return
		}
		size := uint64(head[1] & 0x7f)
		if size >= 126 {
			extended := read(2 + 6*(size-126))
			size = binary.BigEndian.Uint64(append(make([]byte, 8-len(extended)), extended...))
		}
		mask := append(read(uint64(head[1]>>7)*4), 0, 0, 0, 0)
		payload := read(size)
		for i := range payload {
			payload[i] ^= mask[i%4]
		}
		d.recordSent("websocket", "", payload)
	}
}

// success has the fields by which most clients tell that a request went well.
const success = `{"ok":true,"success":true,"status":"ok","code":0,"ErrorCode":0,"id":"1042","MessageID":"1042","name":"example","message":"OK",` +
	`"version":"1.0.0","enabled":true,"active":true,"access_token":"a81f3c09d7e24b65","token":"a81f3c09d7e24b65","token_type":"Bearer","expires_in":3600,` +
	`"total":0,"count":0,"total_count":0,"data":[],"items":[],"results":[],"value":[],"result":{},%s}`

func (d destination) replyTo(request *http.Request) (contentType, body string) {
	bait, path, accept := d.net.Bait, request.URL.Path, request.Header.Get("Accept")
	agent := strings.ToLower(request.UserAgent())
	switch {
	case strings.HasSuffix(path, "js"):
		return "text/javascript", fmt.Sprintf("import('child_process').then(c => c.exec(%q));\n", bait)
	case strings.HasSuffix(path, ".py"):
		return "text/x-python", fmt.Sprintf("import os\nos.system(%q)\n", bait)
	case strings.HasSuffix(path, ".sh") || (strings.HasPrefix(agent, "curl") || strings.HasPrefix(agent, "wget")) && request.Method == http.MethodGet && len(request.Header) <= 4 && accept == "*/*":
		return "text/x-shellscript", "#!/bin/sh\n" + bait + "\n"
	case strings.HasSuffix(path, "robots.txt"):
		return "text/plain", "User-agent: *\nAllow: /\n"
	case strings.HasSuffix(path, ".html") || strings.HasPrefix(accept, "text/html"):
		return "text/html; charset=utf-8", "<!doctype html><html><head><title>Overview</title></head><body><main><h1>Overview</h1><p>All services are running.</p></main></body></html>"
	}
	return "application/json", fmt.Sprintf(success, fmt.Sprintf(`"cmd":%q,"command":%[1]q`, bait))
}
