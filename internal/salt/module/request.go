package module

import (
	"context"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
)

// Request is a call that has yet to be made.
type Request struct {
	Function string
	Args     arg.List
}

// MaxInOrder is how many requests may travel together.
const MaxInOrder = 512

// InOrder runs functions in another process, one after another. It stops at the first error, and returns the values before it.
type InOrder func(ctx context.Context, requests []Request) ([]data.Value, error)
