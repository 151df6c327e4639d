// Command xssh-thin is the runner: xssh uploads it to a host and talks to it on stdin and stdout.
package main

import (
	"fmt"
	"os"

	"github.com/xssh/xssh/internal/heapfloor"
	"github.com/xssh/xssh/internal/runner"
)

func main() {
	heapfloor.Raise(12)
	if err := runner.Main(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "xssh-thin:", err)
		os.Exit(1)
	}
}
