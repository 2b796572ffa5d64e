package microvm

func counter() int64
