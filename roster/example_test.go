package roster_test

import (
	"context"
	"fmt"
	"log"

	"github.com/xssh/xssh/roster"
)

func Example() {
	inventory, err := roster.Open(context.Background(), "testdata/salt")
	if err != nil {
		log.Fatal(err)
	}
	for _, host := range inventory.Hosts {
		fmt.Printf("%s is %s@%s, in %v\n", host.ID, host.User, host.Address, host.Groups)
	}
	fmt.Println("web:", inventory.Groups["web"])
	// Output:
	// web1 is deploy@192.0.2.11, in [web]
	// web2 is admin@192.0.2.12, in [canary web]
	// web: [web1 web2]
}
