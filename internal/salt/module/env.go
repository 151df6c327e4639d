// Package module is the registry of execution functions, such as cmd.run, and
// the per-host environment that functions, states and templates work in.
package module

import (
	"context"
	"log/slog"
	"os"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/salt/fileserver"
	"github.com/xssh/xssh/internal/salt/secret"
)

// Caller runs a function in another process.
type Caller func(ctx context.Context, function string, args arg.List) (data.Value, error)

// Env is what code may know about the host that it works for. It is cheap to
// copy, and a copy with another Saltenv or Test shares all else.
type Env struct {
	// While a state runs, Target.Saltenv is the environment of its SLS.
	data.Target
	Pillar *data.Map
	Opts   *data.Map // what templates see as opts
	Files  fileserver.Files
	Test   bool // a dry run
	// EarlierPending says that an earlier state of this dry run has yet to make its changes.
	EarlierPending bool
	// Orchestrates says that the host is the controller itself, under xssh --run.
	Orchestrates bool

	// Root stands before the system paths that modules use, such as /etc/hosts. It is empty except in tests.
	Root string

	Log     *slog.Logger
	Secrets *secret.Set
	// Memo holds what was learnt about this host during the run, such as its packages.
	Memo *memo.Table

	// Host runs the functions that touch the host. It is nil where they run in
	// this process: in the runner, and for pillar, which is the controller's business.
	Host Caller
	// HostInOrder is Host for several commands at once. It may be nil.
	HostInOrder InOrder
	// Controller runs the functions that need the whole fleet. It may be nil.
	Controller Caller
	// Stores reads Vault and sdb. It is nil on a host, which asks the controller.
	Stores Stores
	// Custom holds the tree's own functions, which beat the built-in ones. It may be nil.
	Custom Extension
}

// Extension is functions from outside the registry.
type Extension interface {
	// Claims reports, without running anything, whether it may have the function,
	// or for a name that ends at its dot, the module.
	Claims(function string) bool
	// Has reports whether a function that it claims is really there.
	Has(ctx context.Context, env *Env, function string) bool
	// Call runs a function that it claims, unless it leaves that to the built-in one.
	Call(ctx context.Context, env *Env, function string, args arg.List) (result data.Value, handled bool, err error)
}

// Borrower is an [Extension] that may also have the functions of an installed Salt.
type Borrower interface {
	// Borrows reports whether salt_python is set.
	Borrows() bool
	// TakesOver reports whether Salt's function is to get a call whose arguments the built-in one refuses.
	TakesOver(builtin *Function, args arg.List) bool
}

// Borrows reports whether what xssh lacks comes from an installed Salt.
func (e *Env) Borrows() bool {
	borrower, ok := e.Custom.(Borrower)
	return ok && borrower.Borrows()
}

// BorrowHint ends a message about something that xssh lacks.
func (e *Env) BorrowHint() string {
	if e.Borrows() {
		return "; the Salt of salt_python does not provide it either"
	}
	return "; if Salt has it, set salt_python to borrow it"
}

// NewEnv returns an Env with no pillar, options, files or log, for the caller to fill in.
func NewEnv(target data.Target) *Env {
	if target.Grains == nil {
		target.Grains = new(data.Map)
	}
	return &Env{
		Target: target, Pillar: new(data.Map), Opts: new(data.Map), Files: fileserver.Empty{},
		Log: slog.New(slog.DiscardHandler), Memo: new(memo.Table),
	}
}

// SystemPath returns where this host keeps a file of the system, such as /etc/hosts.
func (e *Env) SystemPath(path string) string { return e.Root + path }

// RunsSystemd reports whether this host has booted with systemd.
func (e *Env) RunsSystemd() bool {
	info, err := os.Stat(e.SystemPath("/run/systemd/system"))
	return err == nil && info.IsDir()
}

// InSaltenv returns the Env for a function's saltenv argument: a copy in that environment, or itself for "".
func (e *Env) InSaltenv(saltenv string) *Env {
	if saltenv == "" {
		return e
	}
	scoped := *e
	scoped.Saltenv = saltenv
	return &scoped
}
