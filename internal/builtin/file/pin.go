package file

import (
	"context"
	"fmt"

	"github.com/xssh/xssh/internal/machine/hostfs"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/state"
)

// pin tells a saved plan what the file is to hold and what that replaces, since a diff may show neither.
// Content that cannot be read is pinned as such, and is for the state to report.
func (f *wholeFile) pin(ctx context.Context) {
	pin := state.RunningIn(ctx).Pin
	if pin == nil {
		return
	}
	if pin.AddContent(f.path); f.content == nil {
		return
	}
	if f.content.source == nil {
		pin.AddContent(f.content.text)
	} else {
		wanted, _ := f.content.sum(ctx)
		pin.AddContent(fmt.Sprint(wanted))
	}
	pinFile(ctx, f.path)
}

// pinFile pins what a regular file holds now.
func pinFile(ctx context.Context, path string) {
	if pin := state.RunningIn(ctx).Pin; pin != nil && hostfs.IsFile(path) {
		sum, _ := fetch.SumOfFile("sha256", path)
		pin.AddContent(sum.Hex)
	}
}
