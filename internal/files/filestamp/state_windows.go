package filestamp

import "errors"

// stateOf fails, since any program can set a file's times here. So no stamp holds, and files are checked in full.
func stateOf([]string) ([]byte, error) { return nil, errors.ErrUnsupported }
