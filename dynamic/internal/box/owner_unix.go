//go:build unix

package box

import "syscall"

// isSpares reports whether SpareID owns a file.
func isSpares(path string) bool {
	var stat syscall.Stat_t
	return syscall.Lstat(path, &stat) == nil && stat.Uid == SpareID
}
