// Command xssh-thin is the runner: xssh uploads it to a host and talks to it on stdin and stdout.
package main

import (
	"fmt"
	"os"
	"runtime"

	"github.com/xssh/xssh/internal/heapfloor"
	"github.com/xssh/xssh/internal/runner"
)

func main() {
	// States run one after another. More threads would only cost the host time in waking each other.
	runtime.GOMAXPROCS(1)
	heapfloor.Raise(heapfloor.Runner)
	if err := runner.Main(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "xssh-thin:", err)
		os.Exit(1)
	}
}
