package pillar_test

import (
	"context"
	"fmt"
	"log"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/pillar"
)

func Example() {
	ctx := context.Background()
	compiler, err := pillar.Open(ctx, "testdata/fleet")
	if err != nil {
		log.Fatal(err)
	}
	defer compiler.Close()

	target := data.Target{ID: "web1", Grains: data.NewMap("domain", "example.test")}
	values, err := compiler.Compile(ctx, target, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(values)
	// Output: {'app': {'port': 8443, 'name': 'web1.example.test'}}
}
