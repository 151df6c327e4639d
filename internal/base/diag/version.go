package diag

import "fmt"

// NewerFormat is the error for a stored file that a later release wrote. The kind is a noun, such as "plan".
func NewerFormat(path, kind string, version, newestKnown int) error {
	return fmt.Errorf("%s is a %s of version %d, and this xssh reads up to version %d; use a newer xssh", path, kind, version, newestKnown)
}
