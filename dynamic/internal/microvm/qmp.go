package microvm

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// qmpCommand is a request in the QEMU Machine Protocol, with any descriptor that goes with it.
type qmpCommand struct {
	text   string
	rights []byte
}

// save has QEMU migrate its machine into a file.
func save(control *net.UnixConn, file string) error {
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	defer out.Close()
	commands := []qmpCommand{
		{text: `{"execute": "qmp_capabilities"}`},
		{text: `{"execute": "migrate-set-capabilities", ` +
			`"arguments": {"capabilities": [{"capability": "events", "state": true}]}}`},
		{text: `{"execute": "migrate-set-parameters", "arguments": {"max-bandwidth": 100000000000}}`},
		{text: `{"execute": "getfd", "arguments": {"fdname": "snapshot"}}`, rights: unix.UnixRights(int(out.Fd()))},
		{text: `{"execute": "migrate", "arguments": {"uri": "fd:snapshot"}}`},
	}
	for _, command := range commands {
		if _, _, err := control.WriteMsgUnix([]byte(command.text), command.rights, nil); err != nil {
			return err
		}
	}
	return awaitMigration(control)
}

// awaitMigration reads QEMU's messages up to {"event": "MIGRATION", "data": {"status": "completed"}}, or a failure.
func awaitMigration(control io.Reader) error {
	messages := json.NewDecoder(control)
	for {
		var message struct {
			Error struct{ Desc string }
			Data  struct{ Status string }
		}
		if err := messages.Decode(&message); err != nil {
			return err
		}
		if message.Data.Status == "completed" {
			return nil
		}
		if message.Error.Desc != "" || message.Data.Status == "failed" {
			return fmt.Errorf("QEMU could not save the machine: %s", message.Error.Desc)
		}
	}
}
