package pillar_test

import (
	"context"
	"fmt"
	"log"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/pillar"
)

func Example() {
	compiler, err := pillar.Open("testdata/fleet")
	if err != nil {
		log.Fatal(err)
	}
	defer compiler.Close()

	ctx := context.Background()
	target := data.Target{ID: "web1", Grains: data.NewMap("domain", "example.test")}
	values, err := compiler.Compile(ctx, target, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(values)

	explanation, err := compiler.Explain(ctx, target, nil, "app:port", ":")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(explanation.Get("sources"))
	// Output:
	// {'app': {'port': 8443, 'name': 'web1.example.test'}}
	// [{'source': 'defaults.sls:2', 'value': 80}, {'source': 'web.sls:2', 'value': 8443}]
}
