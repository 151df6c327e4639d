package atomicfile

// IsPrivateDir reports whether a directory is this user's, and closed to others.
func IsPrivateDir(dir string) bool { return isPrivateDir(dir) }

// SyncDir makes the names in a directory survive a crash.
func SyncDir(dir string) error { return syncDir(dir) }
