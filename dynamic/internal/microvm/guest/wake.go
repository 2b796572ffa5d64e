package guest

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// wake sets right what every copy of a snapshot would otherwise share: its random numbers and its time.
func wake(port io.Reader) error {
	message, err := awaitWakeMessage(port)
	if err != nil {
		return err
	}
	if err := reseed([seedSize]byte(message[timeSize:])); err != nil {
		return err
	}
	now := unix.NsecToTimeval(int64(binary.BigEndian.Uint64(message)))
	return unix.Settimeofday(&now)
}

func awaitWakeMessage(port io.Reader) ([]byte, error) {
	message := make([]byte, WakeSize)
	for {
		// The port reads as ended for as long as the host's end is not open.
		if _, err := io.ReadFull(port, message); !errors.Is(err, io.EOF) {
			return message, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

// entropy is the kernel's struct rand_pool_info.
type entropy struct {
	bits, size int32
	seed       [seedSize]byte
}

// reseed adds a seed to the kernel's pool, and has its generator start afresh from that.
func reseed(seed [seedSize]byte) error {
	random, err := os.OpenFile("/dev/urandom", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer random.Close()
	added := entropy{bits: 8 * seedSize, size: seedSize, seed: seed}
	_, _, errno := unix.Syscall(unix.SYS_IOCTL, random.Fd(), unix.RNDADDENTROPY, uintptr(unsafe.Pointer(&added)))
	if errno != 0 {
		return errno
	}
	return unix.IoctlSetInt(int(random.Fd()), unix.RNDRESEEDCRNG, 0)
}
