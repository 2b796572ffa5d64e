// Package boot makes the program that imports it able to be a sandbox's first process. It is for vet-init alone.
package boot

import _ "vet.invalid/vet/dynamic/internal/native" // its init does that
