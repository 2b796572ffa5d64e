package syscalls

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_X86_64

// Time is time(2), which only this architecture has.
const Time = unix.SYS_TIME

var legacyFiles = map[uint32]FileCall{
	unix.SYS_OPEN:    {Op: Open, At: PathArg{None, 0}, Extra: 1},
	unix.SYS_CREAT:   {Op: Create, At: PathArg{None, 0}, Extra: 1},
	unix.SYS_MKDIR:   {Op: MakeFolder, At: PathArg{None, 0}, Extra: 1},
	unix.SYS_MKNOD:   {Op: MakeNode, At: PathArg{None, 0}, Extra: 1},
	unix.SYS_CHMOD:   {Op: ChangeMode, At: PathArg{None, 0}},
	unix.SYS_SYMLINK: {Op: Symlink, At: PathArg{None, 1}, Extra: 0},
	unix.SYS_UNLINK:  {Op: Delete, At: PathArg{None, 0}, Extra: None},
	unix.SYS_RMDIR:   {Op: DeleteFolder, At: PathArg{None, 0}},
	unix.SYS_RENAME:  {Op: Rename, From: PathArg{None, 0}, At: PathArg{None, 1}, Extra: None},
	unix.SYS_LINK:    {Op: Link, From: PathArg{None, 0}, At: PathArg{None, 1}, Extra: None},
}
