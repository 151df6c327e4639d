package thin_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/xssh/xssh/thin"
)

// With a connection from package sshrun, thin.Start gives the same for a remote host.
func ExampleLocal() {
	ctx := context.Background()
	session, err := thin.Local(ctx, thin.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer session.Close()

	said, err := session.Call(ctx, "cmd.run", thin.Args{Positional: []any{"echo hello"}})
	fmt.Println(said, err)

	said, err = session.Call(ctx, "cmd.shell", thin.Args{Positional: []any{"echo sorry; exit 3"}})
	fmt.Println(said, errors.Is(err, thin.ErrFailed))
	// Output:
	// hello <nil>
	// sorry true
}
