package roster_test

import (
	"context"
	"fmt"
	"log"

	"github.com/xssh/xssh/roster"
	"github.com/xssh/xssh/thin"
)

func Example() {
	fleet, err := roster.Open(context.Background(), "testdata/salt")
	if err != nil {
		log.Fatal(err)
	}
	for _, host := range fleet.Hosts {
		login, err := host.SSH()
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s is %s@%s, in %v\n", host.ID, login.User, login.Address, host.Groups)
	}
	fmt.Println("web:", fleet.Groups["web"])
	// Output:
	// web1 is deploy@192.0.2.11, in [web]
	// web2 is admin@192.0.2.12, in [canary web]
	// web: [web1 web2]
}

// From the roster to a host's grains, and so to the target that packages pillar and tops take.
func ExampleHost() {
	ctx := context.Background()
	fleet, err := roster.Open(ctx, "/etc/salt")
	if err != nil {
		log.Fatal(err)
	}
	dialer := fleet.NewDialer()
	defer dialer.Close()

	visit := func(host *roster.Host) error {
		login, err := host.SSH()
		if err != nil {
			return err
		}
		options, err := host.Runner()
		if err != nil {
			return err
		}
		conn, err := dialer.Dial(ctx, login)
		if err != nil {
			return err
		}
		defer conn.Close()
		session, err := thin.Start(ctx, conn, options)
		if err != nil {
			return err
		}
		defer session.Close()
		target := host.Target(session.Grains())
		fmt.Println(target.ID, target.Groups, target.Grains.Get("os"))
		return nil
	}
	for _, host := range fleet.Hosts {
		if err := visit(host); err != nil {
			log.Printf("%s: %v", host.ID, err)
		}
	}
}
