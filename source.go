// Package xssh carries the runner's source, so that a controller installed with
// go install can build a runner for any platform once the clone is gone.
//
// The API is in the packages below this one.
package xssh

import "embed"

// Source is the part of this module that the runner is built from. Only package thin has a use for it.
//
//go:embed go.mod go.sum cmd/xssh-thin data internal pillar roster tops
var Source embed.FS
