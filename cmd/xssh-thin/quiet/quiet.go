// Package quiet keeps Go's threads from costing the host time in waking each other.
// States run one after another, so Go code gets one processor.
//
// It is a package so that it starts before the others do: what they had allocated on a second processor would be abandoned.
package quiet

import (
	"runtime"

	"github.com/xssh/xssh/internal/base/timerslack"
)

func init() {
	runtime.GOMAXPROCS(1)
	timerslack.Loosen()
}
