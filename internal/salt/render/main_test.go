package render_test

import (
	"time"

	_ "github.com/xssh/xssh/internal/builtin"
)

// The recorded dates are in UTC.
func init() { time.Local = time.UTC }
