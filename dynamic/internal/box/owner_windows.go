package box

// isSpares reports whether SpareID owns a file. Windows has no such user.
func isSpares(string) bool { return false }
