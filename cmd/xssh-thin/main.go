// Command xssh-thin is the runner: xssh uploads it to a host and talks to it on stdin and stdout.
//
//go:debug containermaxprocs=0
//go:debug updatemaxprocs=0
package main

import (
	"fmt"
	"os"

	_ "github.com/xssh/xssh/cmd/xssh-thin/quiet"
	"github.com/xssh/xssh/internal/base/heapfloor"
	"github.com/xssh/xssh/internal/runner"
)

func main() {
	heapfloor.Raise(heapfloor.Runner)
	if err := runner.Main(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "xssh-thin:", err)
		os.Exit(1)
	}
}
