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
	separator := slices.Index(args, "--")
	if os.Getpid() != 1 || separator < 0 {
		return errors.New("this is not the first process of a sandbox")
	}
	if err := mountLayers(args[:separator]); err != nil {
		return err
	}
	command := args[separator+1:]
	return syscall.Exec(command[0], command, nil)
}

// mountLayers mounts this namespace's own /proc, and the layers on Root. The host sees neither.
func mountLayers(layers []string) error {
	// Layers are named by descriptor, so that no character of a path can be taken for part of the options.
	var lower []string
	for _, layer := range layers {
		fd, err := unix.Open(layer, unix.O_PATH|unix.O_CLOEXEC, 0)
		if err != nil {
			return fmt.Errorf("%s: %w", layer, err)
		}
		lower = append(lower, fmt.Sprint("/proc/self/fd/", fd))
	}
	if len(lower) == 1 {
		lower = append(lower, Root) // still empty; an overlay needs two
	}
	const noSetuidOrDevices = unix.MS_NOSUID | unix.MS_NODEV
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("make a private mount table: %w", err)
	}
	if err := unix.Mount("proc", "/proc", "proc", noSetuidOrDevices|unix.MS_NOEXEC, ""); err != nil {
		return fmt.Errorf("mount /proc: %w", err)
	}
	options := "userxattr,lowerdir=" + strings.Join(lower, ":")
	if err := unix.Mount("overlay", Root, "overlay", noSetuidOrDevices|unix.MS_RDONLY, options); err != nil {
		return fmt.Errorf("mount the image: %w", err)
	}
	return nil
}
