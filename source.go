// Package xssh is an agentless SSH orchestrator for Salt trees. The command is cmd/xssh.
//
// The Go API is in the packages below this one: roster says who the hosts are, pillar and tops which data
// and states each gets, sshrun connects to one, and thin runs functions there. They share the values of package data.
package xssh

import (
	"embed"

	"github.com/xssh/xssh/internal/runnerbuild"
)

// Only a package at the root can embed go.mod. The controller's folders are left out, so that a change there keeps the runner's id.
//
//go:embed go.mod go.sum cmd/xssh-thin data
//go:embed internal/runner internal/builtin internal/salt internal/machine internal/format internal/compat internal/base
var source embed.FS

func init() { runnerbuild.Source = source }
