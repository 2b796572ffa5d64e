//go:build !amd64

package microvm

// counter is never reached: Open refuses this processor.
func counter() int64 { return 0 }
