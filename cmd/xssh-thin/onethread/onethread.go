// Package onethread has Go code run on one processor. States run one after another,
// so more would only cost the host time in waking each other.
//
// It is a package so that it starts before the others do: what they had allocated on a second processor would be abandoned.
package onethread

import "runtime"

func init() { runtime.GOMAXPROCS(1) }
