package sshrun_test

import (
	"context"
	"fmt"
	"io"
	"log"

	"github.com/xssh/xssh/internal/test/sshtest"
	"github.com/xssh/xssh/sshrun"
)

func Example() {
	server, err := sshtest.Start(sshtest.Options{Password: "secret"}) // stands in for a real host
	if err != nil {
		log.Fatal(err)
	}
	defer server.Close()

	ctx := context.Background()
	dialer := &sshrun.Dialer{ConfigFile: "none"}
	defer dialer.Close()
	conn, err := dialer.Dial(ctx, sshrun.Host{
		Address: server.Host, Port: server.Port, User: "deploy", Password: "secret",
		Options:  []string{"PreferredAuthentications=password"},
		HostKeys: sshrun.IgnoreHostKeys, // a real host is checked against known_hosts
	})
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()

	process, err := conn.Start(ctx, "echo hello, $USER 2>&1", false)
	if err != nil {
		log.Fatal(err)
	}
	defer process.Close()
	output, _ := io.ReadAll(process.Stdout)
	status, err := process.Wait()
	fmt.Printf("%q %d %v\n", output, status, err)
	// Output: "hello, deploy\n" 0 <nil>
}
