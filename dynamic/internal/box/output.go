package box

import (
	"io"
	"sync"

	"vet.invalid/vet/internal/sandbox"
)

// Metered counts what is read from a stream towards the output limit, which all of a sandbox's streams share.
func (l *Life) Metered(stream io.Reader) io.Reader { return meteredReader{life: l, stream: stream} }

type meteredReader struct {
	life   *Life
	stream io.Reader
}

func (r meteredReader) Read(p []byte) (int, error) {
	n, err := r.stream.Read(p)
	if r.life.outputBytes.Add(int64(n)) > r.life.Spec.Limits.OutputBytes {
		r.life.Abort(sandbox.OutputLimit)
		return 0, io.EOF
	}
	return n, err
}

// tailBytes is how much a Tail keeps at least. It keeps at most twice that.
const tailBytes = 64 << 10

// Tail keeps the end of a stream, where a program says why it failed.
type Tail struct {
	lock sync.Mutex
	data []byte
}

func (t *Tail) Write(p []byte) (int, error) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.data = append(t.data, p...)
	if len(t.data) > 2*tailBytes {
		t.data = append(t.data[:0], t.data[len(t.data)-tailBytes:]...)
	}
	return len(p), nil
}

func (t *Tail) String() string {
	t.lock.Lock()
	defer t.lock.Unlock()
	return string(t.data)
}
