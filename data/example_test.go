package data_test

import (
	"fmt"

	"github.com/xssh/xssh/data"
)

func Example() {
	pillar := data.NewMap(
		"db", data.NewMap("host", "db1", "port", 5432),
		"admins", []string{"ann", "bob"},
	)
	fmt.Println(pillar.Map("db").Text("host"), pillar.Map("cache").Has("host"))
	if port, ok := pillar.Map("db").Get("port").(int64); ok {
		fmt.Println(port + 1)
	}
	admins, _ := data.Items(pillar.Get("admins"))
	fmt.Println(len(admins))
	for key, value := range pillar.All() {
		fmt.Println(key, data.Repr(value))
	}
	// Output:
	// db1 false
	// 5433
	// 2
	// db {'host': 'db1', 'port': 5432}
	// admins ['ann', 'bob']
}

func ExampleFrom() {
	type user struct {
		Name   string   `data:"name"`
		UID    uint32   `data:"uid"`
		Groups []string `data:"groups,omitempty"`
	}
	fmt.Println(data.From([]user{{"ann", 1000, []string{"adm"}}, {"bob", 1001, nil}}))
	// Output: [{'name': 'ann', 'uid': 1000, 'groups': ['adm']}, {'name': 'bob', 'uid': 1001}]
}

func ExampleClone() {
	original := data.NewMap("db", data.NewMap("port", 5432))
	data.Clone(original).Map("db").Set("port", 1)
	fmt.Println(original)
	original.Copy().Map("db").Set("port", 2) // a Copy shares the inner map
	fmt.Println(original)
	// Output:
	// {'db': {'port': 5432}}
	// {'db': {'port': 2}}
}

func ExampleEqual() {
	fmt.Println(data.Equal(data.NewMap("a", 1, "b", 2), data.NewMap("b", 2.0, "a", true)))
	fmt.Println(data.Equal("1", int64(1)))
	// Output:
	// true
	// false
}

func ExampleCompare() {
	fmt.Println(data.Compare(int64(2), 10.5))
	fmt.Println(data.Compare("2", "10.5"))
	fmt.Println(data.Compare("2", 10.5))
	// Output:
	// -1 true
	// 1 true
	// 0 false
}

func ExampleMap_SetLazy() {
	grains := data.NewMap("os", "Debian")
	grains.SetLazy("fqdn", func() data.Value {
		fmt.Println("asking DNS")
		return "web1.example.com"
	})
	fmt.Println(grains.Keys())
	fmt.Println(grains.Get("fqdn"), grains.Get("fqdn"))
	// Output:
	// [os fqdn]
	// asking DNS
	// web1.example.com web1.example.com
}
