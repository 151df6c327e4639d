// Xssh applies Salt trees to hosts over SSH. Run it with --help.
package main

import (
	"os"

	"github.com/xssh/xssh/internal/base/heapfloor"
	"github.com/xssh/xssh/internal/cli"
)

func main() {
	heapfloor.Raise(heapfloor.Controller)
	os.Exit(cli.Main(os.Args[1:], os.Stdout, os.Stderr))
}
