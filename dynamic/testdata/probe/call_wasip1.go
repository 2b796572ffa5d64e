package main

import "errors"

func call([]string) error { return errors.ErrUnsupported }
