package syscalls

import (
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Offsets in the kernel's struct seccomp_data, which is all that a filter sees.
const (
	callOffset         = 0
	architectureOffset = 4
	argumentsOffset    = 16 // each has 8 bytes, the low word first
)

const (
	allBits = 0xffffffff
	// x32Bit is set in the number of each call of the x32 ABI, which shares its architecture with amd64.
	x32Bit = 0x40000000
)

// condition holds when the masked word at offset in seccomp_data equals value.
type condition struct{ offset, mask, value uint32 }

// argIs compares the low word of an argument, which is all that the kernel reads of an int.
func argIs(index, value uint32) condition { return argBits(index, allBits, value) }

// argBits compares some bits in the low word of an argument.
func argBits(index, mask, value uint32) condition {
	return condition{offset: argumentsOffset + 8*index, mask: mask, value: value}
}

// argIsNull compares both words of a pointer.
func argIsNull(index uint32) []condition {
	low := argIs(index, 0)
	high := condition{offset: low.offset + 4, mask: allBits, value: 0}
	return []condition{low, high}
}

// rule gives an action to a call for which every condition holds. The first rule that matches wins.
type rule struct {
	call, action uint32
	when         []condition
}

func on(call, action uint32, when ...condition) rule {
	return rule{call: call, action: action, when: when}
}

// assemble turns rules into a program, which allows each call that no rule matches.
func assemble(rules []rule) ([]bpf.RawInstruction, error) {
	// Another ABI numbers its calls differently and would slip past every rule, so it ends the process.
	program := []bpf.Instruction{
		bpf.LoadAbsolute{Off: architectureOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: auditArch, SkipTrue: 2},
		bpf.LoadAbsolute{Off: callOffset, Size: 4},
		bpf.JumpIf{Cond: bpf.JumpLessThan, Val: x32Bit, SkipTrue: 1},
		bpf.RetConstant{Val: unix.SECCOMP_RET_KILL_PROCESS},
	}
	for _, r := range rules {
		program = append(program, r.instructions()...)
	}
	return bpf.Assemble(append(program, bpf.RetConstant{Val: allow}))
}

// instructions returns code that ends with the rule's action, and jumps past that if a condition fails.
func (r rule) instructions() []bpf.Instruction {
	const instructionsPerCondition = 3
	isCall := condition{offset: callOffset, mask: allBits, value: r.call}
	conditions := append([]condition{isCall}, r.when...)
	var code []bpf.Instruction
	for i, c := range conditions {
		remaining := len(conditions) - 1 - i
		toNextRule := uint8(instructionsPerCondition*remaining + 1)
		code = append(code,
			bpf.LoadAbsolute{Off: c.offset, Size: 4},
			bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: c.mask},
			bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: c.value, SkipTrue: toNextRule})
	}
	return append(code, bpf.RetConstant{Val: r.action})
}
