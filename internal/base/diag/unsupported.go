package diag

import (
	"errors"
	"fmt"
)

type unsupported string

func (u unsupported) Error() string { return string(u) }
func (unsupported) Unwrap() error   { return errors.ErrUnsupported }

// Unsupportedf returns the error for a value that Salt honours and xssh does not. It matches
// [errors.ErrUnsupported], and must come before any change: with salt_python, Salt's code takes over.
func Unsupportedf(format string, args ...any) error { return unsupported(fmt.Sprintf(format, args...)) }
