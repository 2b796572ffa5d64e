package microvm

import (
	"sync"
	"time"
)

// counterKilohertz is the rate of the host's time-stamp counter, which an emulated guest reads as its own.
var counterKilohertz = sync.OnceValue(func() int64 {
	began, first := time.Now(), counter()
	time.Sleep(100 * time.Millisecond)
	return (counter() - first) * 1000 / time.Since(began).Microseconds()
})
