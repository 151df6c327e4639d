// Command xssh-thin is the runner: xssh uploads it to a host and talks to it on stdin and stdout.
package main

import (
	"fmt"
	"os"

	"github.com/xssh/xssh/internal/runner"
)

func main() {
	if err := runner.Main(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "xssh-thin:", err)
		os.Exit(1)
	}
}
