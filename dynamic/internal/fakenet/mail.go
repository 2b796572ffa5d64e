package fakenet

import (
	"bufio"
	"errors"
	"net"
	"strings"
)

// The prompts of AUTH LOGIN, which are "Username:" and "Password:" in base64.
const (
	askUsername = "334 VXNlcm5hbWU6"
	askPassword = "334 UGFzc3dvcmQ6"
)

// loginStep is how far an SMTP client is through AUTH LOGIN.
type loginStep int

const (
	notLoggingIn loginStep = iota
	atUsername
	atPassword
)

// mailSession is an SMTP conversation.
type mailSession struct {
	destination
	conn       net.Conn
	lines      *bufio.Scanner
	transcript []byte // what has been read and not yet recorded
	login      loginStep
	inBody     bool
}

// serveMail accepts every message, and records each with its envelope.
func (d destination) serveMail(conn net.Conn) {
	s := &mailSession{destination: d}
	defer func() { d.recordSent("smtp", "", s.transcript) }()
	s.use(conn)
	s.reply("220 " + d.host + " ESMTP")
	for s.lines.Scan() {
		d.net.log.Touch()
		s.transcript = append(s.transcript, s.lines.Bytes()...)
		s.transcript = append(s.transcript, "\r\n"...)
		if !s.handle(strings.ToUpper(s.lines.Text())) {
			return
		}
	}
	if errors.Is(s.lines.Err(), bufio.ErrTooLong) {
		d.net.log.Lose(1)
	}
}

// use goes on with the conversation over conn.
func (s *mailSession) use(conn net.Conn) {
	s.conn = conn
	s.lines = bufio.NewScanner(conn)
	s.lines.Buffer(nil, maxMessageSize)
}

func (s *mailSession) reply(text string) { say(s.conn, text+"\r\n") }

// handle answers a line, given in upper case. It reports whether the conversation can go on.
func (s *mailSession) handle(line string) bool {
	switch {
	case s.inBody && line == ".", len(s.transcript) > maxMessageSize:
		s.recordSent("smtp", "a message", s.transcript)
		s.transcript = nil
		s.inBody = false
		s.reply("250 2.0.0 Queued")
	case s.inBody: // a line of the message gets no reply
	case s.login == atUsername, strings.HasPrefix(line, "AUTH LOGIN "):
		s.login = atPassword
		s.reply(askPassword)
	case line == "AUTH LOGIN":
		s.login = atUsername
		s.reply(askUsername)
	case s.login == atPassword, strings.HasPrefix(line, "AUTH"):
		s.login = notLoggingIn
		s.reply("235 2.7.0 Accepted")
	case strings.HasPrefix(line, "EHLO"):
		s.reply("250-" + s.host + "\r\n250-STARTTLS\r\n250 AUTH PLAIN LOGIN")
	case line == "STARTTLS":
		s.reply("220 2.0.0 Ready")
		inner, ok := s.acceptTLS(s.conn)
		if !ok {
			return false
		}
		s.use(inner)
	case line == "DATA":
		s.inBody = true
		s.reply("354 Go ahead")
	case line == "QUIT":
		s.reply("221 2.0.0 Bye")
	default:
		s.reply("250 2.0.0 OK")
	}
	return true
}
