package tops_test

import (
	"context"
	"fmt"
	"log"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/tops"
)

func Example() {
	ctx := context.Background()
	resolver, err := tops.Open(ctx, "testdata/fleet")
	if err != nil {
		log.Fatal(err)
	}
	defer resolver.Close()

	target := data.Target{ID: "web1", Grains: data.NewMap("os_family", "Debian")}
	top, err := resolver.Resolve(ctx, target, data.NewMap("tls", true))
	if err != nil {
		log.Fatal(err)
	}
	for _, env := range top {
		fmt.Println(env.Saltenv, env.States)
	}
	// Output: base [apt certificates nginx]
}
