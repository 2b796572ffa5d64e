package fakenet

import (
	"crypto/sha1" //nolint:gosec // the WebSocket handshake is defined with it
	"encoding/base64"
	"io"
	"net"
)

// serveWebSocket finishes the handshake, and records the payload of every frame.
func (d destination) serveWebSocket(conn net.Conn, key string) {
	accept := sha1.Sum([]byte(key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11")) //nolint:gosec // as above
	say(conn, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"+
		"Sec-WebSocket-Accept: "+base64.StdEncoding.EncodeToString(accept[:])+"\r\n\r\n")
	for {
		payload, ok := readFrame(conn)
		if !ok {
			return
		}
		d.recordSent("websocket", "", payload)
	}
}

// readFrame returns the unmasked payload of the next frame, or as much of it as came.
func readFrame(conn io.Reader) (payload []byte, ok bool) {
	head := readUpTo(conn, 2)
	if len(head) < 2 {
		return nil, false
	}
	size := uint64(head[1] & 0x7f)
	switch size {
	case 126:
		size = bigEndian(readUpTo(conn, 2))
	case 127:
		size = bigEndian(readUpTo(conn, 8))
	}
	var mask [4]byte
	if isMasked := head[1]&0x80 != 0; isMasked {
		copy(mask[:], readUpTo(conn, len(mask)))
	}
	payload = readUpTo(conn, int(min(size, maxMessageSize)))
	for i := range payload {
		payload[i] ^= mask[i%len(mask)]
	}
	return payload, true
}

func bigEndian(data []byte) uint64 {
	var number uint64
	for _, b := range data {
		number = number<<8 | uint64(b)
	}
	return number
}
