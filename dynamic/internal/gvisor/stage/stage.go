// Package stage lays an image's layers over each other for runsc, which takes only one folder as its root.
package stage

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Root is the folder, in the working one, that the layers are mounted on.
const Root = "root"

// Run takes the layers, topmost first, then "--" and a command, which this process becomes.
func Run(args []string) error {
	split := slices.Index(args, "--")
	if os.Getpid() != 1 || split < 0 {
		return errors.New("this is not the first process of a sandbox")
	}
	var lower []string
	for _, layer := range args[:split] {
		fd, err := unix.Open(layer, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return fmt.Errorf("%s: %w", layer, err)
		}
		lower = append(lower, fmt.Sprint("/proc/self/fd/", fd))
	}
	if len(lower) == 1 {
		lower = append(lower, Root) // still empty; an overlay needs two
	}
	const harmless = unix.MS_NOSUID | unix.MS_NODEV
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make a private mount table: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", harmless|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mount /proc: %w", err)
	}
	if err := unix.Mount("overlay", Root, "overlay", harmless|unix.MS_RDONLY, "userxattr,lowerdir="+strings.Join(lower, ":")); err != nil {
		return fmt.Errorf("mount the image: %w", err)
	}
	return syscall.Exec(args[split+1], args[split+1:], nil)
}
