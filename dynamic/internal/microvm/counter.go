package microvm

import (
	"sync"
	"time"
)

// counterKilohertz measures the rate of the host's time-stamp counter, which an emulated guest reads as its own.
var counterKilohertz = sync.OnceValue(func() int64 {
	began := time.Now()
	first := counter()
	time.Sleep(100 * time.Millisecond)
	ticks := counter() - first
	return ticks * 1000 / time.Since(began).Microseconds()
})
