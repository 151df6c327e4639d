package tops_test

import (
	"context"
	"fmt"
	"log"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/tops"
)

func Example() {
	resolver, err := tops.Open("testdata/fleet")
	if err != nil {
		log.Fatal(err)
	}
	defer resolver.Close()

	target := data.Target{ID: "web1", Grains: data.NewMap("os_family", "Debian")}
	top, err := resolver.Resolve(context.Background(), target, data.NewMap("tls", true))
	if err != nil {
		log.Fatal(err)
	}
	for _, saltenv := range top.Saltenvs() {
		fmt.Println(saltenv, top.States(saltenv))
	}
	// Output: base [apt certificates nginx]
}
