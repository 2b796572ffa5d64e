package syscalls

import "golang.org/x/sys/unix"

const auditArch = unix.AUDIT_ARCH_AARCH64

// Time stands for time(2), which this architecture lacks; no call has this number.
const Time = 0xffff

var legacyFiles map[uint32]FileCall
