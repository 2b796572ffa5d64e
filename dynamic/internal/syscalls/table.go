// Package syscalls says which system calls a sandbox refuses and which it
// records, and turns that into a seccomp filter.
package syscalls

import (
	"maps"

	"golang.org/x/sys/unix"
)

// None marks an argument that a call does not have.
const None = -1

// PathArg says which of a call's arguments hold a path, and the descriptor of the folder that it is relative to.
type PathArg struct{ Dir, Path int }

// FileOp is what a call does to the path it names.
type FileOp int

// The kinds of FileOp.
const (
	Open         FileOp = iota // Extra holds the flags, and the next argument the mode
	OpenHow                    // Extra points to a struct that starts with the flags
	Create                     // Extra holds the mode
	Truncate                   // Extra holds the length
	ChangeMode                 // it has no Extra
	MakeNode                   // Extra holds the mode
	MakeFolder                 // Extra holds the mode
	Symlink                    // Extra points to the target
	Delete                     // Extra holds the flags, if there are any
	DeleteFolder               // it has no Extra
	Rename                     // From is the old name, and Extra is as for Delete
	Link                       // From is the existing file, and Extra is as for Delete
	Exec                       // Extra points to argv
)

// FileCall says what a call does to a file, and where its arguments are.
type FileCall struct {
	Op       FileOp
	At, From PathArg
	Extra    int // the index of one more argument, whose meaning depends on Op
}

// Files holds the recorded calls that name a file.
var Files = withLegacy(map[uint32]FileCall{
	unix.SYS_OPENAT:    {Op: Open, At: PathArg{0, 1}, Extra: 2},
	unix.SYS_OPENAT2:   {Op: OpenHow, At: PathArg{0, 1}, Extra: 2},
	unix.SYS_TRUNCATE:  {Op: Truncate, At: PathArg{None, 0}, Extra: 1},
	unix.SYS_MKDIRAT:   {Op: MakeFolder, At: PathArg{0, 1}, Extra: 2},
	unix.SYS_MKNODAT:   {Op: MakeNode, At: PathArg{0, 1}, Extra: 2},
	unix.SYS_FCHMODAT:  {Op: ChangeMode, At: PathArg{0, 1}},
	unix.SYS_FCHMODAT2: {Op: ChangeMode, At: PathArg{0, 1}},
	unix.SYS_SYMLINKAT: {Op: Symlink, At: PathArg{1, 2}, Extra: 0},
	unix.SYS_UNLINKAT:  {Op: Delete, At: PathArg{0, 1}, Extra: 2},
	unix.SYS_RENAMEAT:  {Op: Rename, From: PathArg{0, 1}, At: PathArg{2, 3}, Extra: None},
	unix.SYS_RENAMEAT2: {Op: Rename, From: PathArg{0, 1}, At: PathArg{2, 3}, Extra: 4},
	unix.SYS_LINKAT:    {Op: Link, From: PathArg{0, 1}, At: PathArg{2, 3}, Extra: 4},
	unix.SYS_EXECVE:    {Op: Exec, At: PathArg{None, 0}, Extra: 1},
	unix.SYS_EXECVEAT:  {Op: Exec, At: PathArg{0, 1}, Extra: 2},
})

func withLegacy(calls map[uint32]FileCall) map[uint32]FileCall {
	maps.Copy(calls, legacyFiles)
	return calls
}

// Refused names the calls with which a process could attack or leave its sandbox. They fail with EPERM.
var Refused = map[uint32]string{
	unix.SYS_PTRACE:            "ptrace",
	unix.SYS_PROCESS_VM_READV:  "process_vm_readv",
	unix.SYS_PROCESS_VM_WRITEV: "process_vm_writev",
	unix.SYS_PIDFD_GETFD:       "pidfd_getfd",
	unix.SYS_UNSHARE:           "unshare",
	unix.SYS_SETNS:             "setns",
	unix.SYS_CHROOT:            "chroot",
	unix.SYS_MOUNT:             "mount",
	unix.SYS_UMOUNT2:           "umount2",
	unix.SYS_PIVOT_ROOT:        "pivot_root",
	unix.SYS_FSOPEN:            "fsopen",
	unix.SYS_FSMOUNT:           "fsmount",
	unix.SYS_FSPICK:            "fspick",
	unix.SYS_OPEN_TREE:         "open_tree",
	unix.SYS_MOVE_MOUNT:        "move_mount",
	unix.SYS_MOUNT_SETATTR:     "mount_setattr",
	unix.SYS_BPF:               "bpf",
	unix.SYS_OPEN_BY_HANDLE_AT: "open_by_handle_at",
	unix.SYS_SYSLOG:            "syslog",
	unix.SYS_INIT_MODULE:       "init_module",
	unix.SYS_FINIT_MODULE:      "finit_module",
	unix.SYS_DELETE_MODULE:     "delete_module",
	unix.SYS_KEXEC_LOAD:        "kexec_load",
	unix.SYS_KEXEC_FILE_LOAD:   "kexec_file_load",
	unix.SYS_REBOOT:            "reboot",
}

// unimplemented calls fail with ENOSYS, on which honest runtimes fall back unharmed.
var unimplemented = []uint32{
	// I/O through a ring would never pass the recorder.
	unix.SYS_IO_URING_SETUP, unix.SYS_IO_URING_ENTER, unix.SYS_IO_URING_REGISTER,
	// A filter cannot read clone3's flags.
	unix.SYS_CLONE3,
	// These hold memory that belongs to no process, beyond the memory limit's sight.
	unix.SYS_MEMFD_CREATE, unix.SYS_MEMFD_SECRET, unix.SYS_SHMGET, unix.SYS_MSGGET,
	// Keyrings are inherited from the host.
	unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY,
	unix.SYS_USERFAULTFD, unix.SYS_PERF_EVENT_OPEN,
}
