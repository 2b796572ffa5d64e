package fakenet

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"

	"vet.invalid/vet/internal/network/peek"
	"vet.invalid/vet/internal/text/safetext"
)

// maxRequestName bounds the text by which an Override knows a request.
const maxRequestName = 1000

// serveHTTP1 records and answers requests until the client stops, or stops making sense.
func (d destination) serveHTTP1(conn net.Conn) {
	var unparsed bytes.Buffer // all that was read since the last whole request
	reader := bufio.NewReader(io.TeeReader(io.LimitReader(conn, 8*maxMessageSize), &unparsed))
	for {
		request, err := http.ReadRequest(reader)
		if err != nil { // what is not quite HTTP is still data
			d.recordRest(conn, unparsed.Bytes())
			return
		}
		if request.Header.Get("Expect") != "" {
			say(conn, "HTTP/1.1 100 Continue\r\n\r\n")
		}
		reply, whole := d.exchange(request)
		if !whole { // there is no telling where the next request starts
			d.recordRest(conn, unparsed.Bytes())
			return
		}
		unparsed.Next(unparsed.Len() - reader.Buffered())
		if key := request.Header.Get("Sec-WebSocket-Key"); key != "" {
			d.serveWebSocket(peek.Through(conn, reader), key)
			return
		}
		response := fmt.Sprintf("HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n",
			reply.Status, http.StatusText(reply.Status), reply.ContentType, len(reply.Body))
		if request.Method != http.MethodHead {
			response += reply.Body
		}
		if _, err := io.WriteString(conn, response); err == nil && request.Close {
			_ = peek.CloseWrite(conn)
			d.serveRaw(peek.Through(conn, reader), false)
			return
		}
	}
}

// exchange records a request in the form of HTTP/1.1, and returns the reply
// to it. whole says whether the request's body was read to its end.
func (d destination) exchange(request *http.Request) (reply Reply, whole bool) {
	var text bytes.Buffer
	fmt.Fprintf(&text, "%s %s\r\nHost: %s\r\n", request.Method, request.RequestURI, request.Host)
	_ = request.Header.Write(&text)
	text.WriteString("\r\n")
	size, err := io.CopyN(&text, request.Body, maxMessageSize)
	whole = err == io.EOF //nolint:errorlint // CopyN returns this very error
	if size == maxMessageSize {
		d.net.log.Lose(1)
	}
	_ = request.Trailer.Write(&text)

	line := safetext.Clip(fmt.Sprintf("%s %s://%s%s", request.Method, d.scheme(), d.host, request.URL.Path), 200)
	d.recordSent(d.scheme(), line, text.Bytes())
	_, body, _ := bytes.Cut(text.Bytes(), []byte("\r\n\r\n"))
	usual := replyTo(request, body, d.net.Bait)
	if d.net.Lists[line] {
		usual = JSONReply("[]")
	}
	named := safetext.Clip(request.Method+" "+d.host+request.URL.Path, maxRequestName)
	return d.net.Overrides.choose(named, usual), whole
}

func (d destination) scheme() string {
	if d.inTLS {
		return "https"
	}
	return "http"
}
