package native

import (
	"errors"
	"io"
	"testing"

	"golang.org/x/sys/unix"
)

func TestRepliesCarryAnErrorOrADescriptor(t *testing.T) {
	var c channels
	if err := c.open(false); err != nil {
		t.Fatal(err)
	}
	defer c.closeOurs()
	supervisorEnd := int(c[requestFD].ours.Fd())
	initEnd := int(c[requestFD].theirs.Fd())
	err := errors.Join(
		send(initEnd, reply{Error: "no room"}, noFD),
		send(initEnd, reply{}, int(c[stdoutFD].theirs.Fd())))
	if err != nil {
		t.Fatal(err)
	}
	c.closeTheirs()

	if fd, err := awaitReply(supervisorEnd); fd != noFD || err == nil || err.Error() != "no room" {
		t.Errorf("a failure gave %d and %v", fd, err)
	}
	fd, err := awaitReply(supervisorEnd)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = unix.Write(fd, []byte("output"))
	_ = unix.Close(fd)
	if got, _ := io.ReadAll(c[stdoutFD].ours); string(got) != "output" {
		t.Errorf("what was written to the descriptor arrived as %q", got)
	}
	if fd, err := awaitReply(supervisorEnd); fd != noFD || !errors.Is(err, io.EOF) {
		t.Errorf("after init has hung up: %d and %v", fd, err)
	}
}
