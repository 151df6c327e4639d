package sshrun

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/xssh/xssh/internal/ssh/sshconfig"
	"github.com/xssh/xssh/internal/test/sshtest"
	"github.com/xssh/xssh/internal/test/testkit"
)

// TestMain lets the test binary be a ProxyCommand, as nc would be.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "relay" {
		os.Exit(m.Run())
	}
	conn, err := net.Dial("tcp", net.JoinHostPort(os.Args[2], os.Args[3]))
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	go func() { _, _ = io.Copy(conn, os.Stdin) }()
	_, _ = io.Copy(os.Stdout, conn)
}

// listen serves loopback connections with a function, and returns the port.
func (b *bench) listen(serve func(net.Conn)) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.must(err)
	b.Cleanup(func() { _ = listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func (b *bench) freePort() int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	b.must(err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestBusyHostIsRetried(t *testing.T) {
	b := newBench(t)
	server, host := b.serve(sshtest.Options{Busy: 3})
	b.reaches(host)
	b.equal(int64(4), server.Connections.Load())
}

func TestClosedPortIsNotRetried(t *testing.T) {
	b := newBench(t)
	err := b.fails(Host{Address: "127.0.0.1", Port: b.freePort()}, "connection refused")
	b.equal(false, err.is(context.DeadlineExceeded))
}

func TestTimeout(t *testing.T) {
	for want, options := range map[string]sshtest.Options{"no SSH greeting": {Silent: true}, "timed out after 200ms": {Busy: 1000}} {
		b := newBench(t)
		_, host := b.serve(options)
		host.Timeout = 200 * time.Millisecond
		b.equal(true, b.fails(host, want).is(context.DeadlineExceeded))
	}
}

func TestOtherProtocolIsNamedWithoutItsEscapes(t *testing.T) {
	b := newBench(t)
	port := b.listen(func(conn net.Conn) {
		_, _ = conn.Read(make([]byte, 100))
		fmt.Fprint(conn, "HTTP/1.1 400 \x1b[2J\r\n")
	})
	b.fails(Host{Address: "127.0.0.1", Port: port}, `the host said "HTTP/1.1 400 \x1b[2J"`)
}

func TestIPv6(t *testing.T) {
	if probe, err := net.Listen("tcp", "[::1]:0"); err != nil {
		t.Skip("this machine has no IPv6 loopback")
	} else {
		_ = probe.Close()
	}
	b := newBench(t)
	_, host := b.serve(sshtest.Options{Address: "[::1]:0"})
	b.reaches(host)
	host.Address = "[::1]"
	b.reaches(host)
}

func TestFieldsBeatOptionsBeatConfig(t *testing.T) {
	b := newBench(t)
	server, _ := b.serve(sshtest.Options{})
	b.write(".ssh/config", fmt.Sprintf("Host web\n HostName 127.0.0.1\n Port %d\n User config\n IdentityFile %%d/key\n", server.Port))
	for want, host := range map[string]Host{
		"config": {Address: "web"},
		"option": {Address: "web", Options: []string{"User=option"}},
		"field":  {Address: "web", Options: []string{"User=option"}, User: "field"},
		"inline": {Address: "inline@web"},
	} {
		b.equal(want+"\n", b.run(b.dial(host), "echo $USER", "", false).Stdout)
	}
}

func TestOptionsThatCannotBeHonoured(t *testing.T) {
	b := newBench(t)
	server, host := b.serve(sshtest.Options{})
	for option, want := range map[string]string{
		"BindInterface=lo":                "BindInterface is not supported",
		"ProxyJmp=gate":                   `ProxyJmp is unknown (did you mean "proxyjump"?)`,
		"StrictHostKeyChecking=sometimes": "must be one of",
		"Ciphers=rot13":                   "leaves nothing",
		"RemoteForward=1080":              "must be [address:]port:host:port",
		"ProxyJump=gate:ssh":              "[user@]host[:port]",
		"IdentityFile=%z":                 "the token %z",
		"ForwardAgent":                    "must be written Key=value",
	} {
		host.Options = []string{option}
		b.fails(host, want)
	}
	b.equal(int64(0), server.Connections.Load())

	path := b.write(".ssh/config", "LocalForward 1 a:2\nNovelty yes\nIgnoreUnknown Odd*\nOddity 1\nForwardX11 no\nControlMaster auto\n")
	b.Dialer = &Dialer{ConfigFile: path, Warn: b.Warn}
	host.Options = nil
	b.reaches(host)
	b.reaches(host)
	b.equal([]string{
		path + ":1: the ssh option LocalForward is not supported by xssh and has no effect",
		path + ":2: the ssh option Novelty is unknown to xssh and has no effect",
	}, b.warnings)
}

func TestProxyCommand(t *testing.T) {
	b := newBench(t)
	_, host := b.serve(sshtest.Options{})
	program, err := os.Executable()
	b.must(err)
	host.Options = []string{"ProxyCommand='" + program + "' relay %h %p"}
	b.equal("through\n", b.run(b.dial(host), "echo through", "", false).Stdout)

	host.Port = b.freePort()
	b.fails(host, "the ProxyCommand failed (exit status 1): dial tcp")
	host.Address = "a;b"
	b.fails(host, `would pass "a;b" to a shell`)
}

func TestHostsShareTheirBastions(t *testing.T) {
	b := newBench(t)
	outer, _ := b.serve(sshtest.Options{})
	inner, _ := b.serve(sshtest.Options{})
	target, host := b.serve(sshtest.Options{})
	b.write(".ssh/config", fmt.Sprintf("Host outer\n HostName 127.0.0.1\n Port %d\n", outer.Port))
	host.Options = []string{"ProxyJump=outer,me@127.0.0.1:" + strconv.Itoa(inner.Port)}
	var dialling sync.WaitGroup
	for i := range 10 {
		host := host
		host.Options = append(slices.Clip(host.Options), "IdentityFile=~/spare"+strconv.Itoa(i))
		dialling.Go(func() {
			if conn, err := b.Dial(t.Context(), host); err != nil || conn.Close() != nil {
				t.Error(err)
			}
		})
	}
	dialling.Wait()
	b.equal([]int64{1, 1, 10}, []int64{outer.Logins.Load(), inner.Logins.Load(), target.Logins.Load()})

	outer.Cut()
	b.reaches(host)
	b.equal(int64(2), outer.Logins.Load())
	host.Port = b.freePort()
	b.fails(host, "cannot reach it")
}

func TestBastionFaults(t *testing.T) {
	b := newBench(t)
	b.write(".ssh/config", "Host loop\n ProxyJump loop\n")
	spare := sshtest.NewKey()
	b.must(spare.Save(b.home + "/spare"))
	gate, _ := b.serve(sshtest.Options{Keys: []ssh.PublicKey{spare.PublicKey()}, Password: "secret"})
	_, host := b.serve(sshtest.Options{})
	host.Password, host.Options = "secret", []string{"ProxyJump=127.0.0.1:" + strconv.Itoa(gate.Port)}
	for range 2 {
		b.equal(false, b.fails(host, "at the jump host: cannot log in").is(ErrLogin))
	}
	b.equal(int64(1), gate.Connections.Load())

	// Another host's key may yet open it.
	host.Options = append(host.Options, "IdentityFile=~/spare")
	b.reaches(host)

	unknown, _ := b.stranger(sshtest.Options{})
	host.Options = []string{"ProxyJump=127.0.0.1:" + strconv.Itoa(unknown.Port)}
	b.fails(host, "is unknown")
	host.Options = []string{"ProxyJump=loop"}
	b.fails(host, "jump through itself")
}

func TestParseForward(t *testing.T) {
	for spec, want := range map[string]string{
		"8888:repo:80":          "{{tcp localhost:8888} {tcp repo:80}} true",
		"*:8888:[::1]:80":       "{{tcp 0.0.0.0:8888} {tcp [::1]:80}} true",
		"[::1]:8888:/run/proxy": "{{tcp [::1]:8888} {unix /run/proxy}} true",
		"/run/in:/run/out":      "{{unix /run/in} {unix /run/out}} true",
		"8888:repo":             "false",
		"a:b:1:repo:80":         "false",
	} {
		if got := fmt.Sprintln(parseForward(spec)); !strings.HasSuffix(got, want+"\n") {
			t.Errorf("%s: got %s", spec, got)
		}
	}
}

func TestOptionListsMatchTheManual(t *testing.T) {
	manual, err := os.ReadFile("../docs/reference/ssh.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, list := range [][]string{honouredOptions, skippedOptions, refusedOptions} {
		for _, key := range list {
			if !strings.Contains(strings.ToLower(string(manual)), "`"+key+"`") {
				t.Errorf("docs/reference/ssh.md does not list %s", key)
			}
		}
	}
}

func TestConnectTimeoutSparesTheLogin(t *testing.T) {
	b := newBench(t)
	_, slow := b.serve(sshtest.Options{Configure: func(config *ssh.ServerConfig) {
		config.BannerCallback = func(ssh.ConnMetadata) string {
			time.Sleep(1200 * time.Millisecond)
			return ""
		}
	}})
	_, silent := b.serve(sshtest.Options{Silent: true})
	slow.Options, silent.Options = []string{"ConnectTimeout=1"}, []string{"ConnectTimeout=100ms"}
	b.reaches(slow)
	b.equal(true, b.fails(silent, "timed out after 100ms: the host sent no SSH greeting").is(context.DeadlineExceeded))
	slow.Timeout = 200 * time.Millisecond
	b.fails(slow, "timed out after 200ms")
}

func TestTimes(t *testing.T) {
	b := newBench(t)
	// The seconds are what ssh -G prints.
	for text, seconds := range map[string]int{"30": 30, "1d": 86400, "1H30M": 5400, "1w2d3h4m5": 788645} {
		r, err := b.route(t.Context(), Host{Address: "web", Options: []string{"ServerAliveInterval=" + text}}, "root")
		b.must(err)
		b.equal(time.Duration(seconds)*time.Second, r.aliveInterval)
	}
}

func TestUserIsExpanded(t *testing.T) {
	b := newBench(t)
	t.Setenv("LOGIN", "a%ub")
	for text, want := range map[string]string{"${LOGIN}": "a%ub", "%u-%h-%k": sshconfig.LocalUser() + "-web-alias", "me%corp": "me%corp", "pc$": "pc$"} {
		r, err := b.route(t.Context(), Host{Address: "web", Options: []string{"User=" + text, "HostKeyAlias=Alias"}}, "root")
		b.must(err)
		b.equal(want, r.user)
		r, err = b.route(t.Context(), Host{Address: "web", User: text}, "root")
		b.must(err)
		b.equal(text, r.user)
	}
	b.fails(Host{Address: "127.0.0.1", Port: b.freePort(), Options: []string{"User=${NO_SUCH_VARIABLE}"}}, "which is not set")
}

func TestNoAlgorithmInCommonNamesTheWayOut(t *testing.T) {
	b := newBench(t)
	_, host := b.serve(sshtest.Options{Configure: func(config *ssh.ServerConfig) { config.Ciphers = []string{ssh.InsecureCipherAES128CBC} }})
	b.fails(host, "add aes128-cbc to the ssh option Ciphers")
	host.Options = []string{"Ciphers=+aes128-cbc"}
	b.reaches(host)

	err := explainMismatch(&ssh.AlgorithmNegotiationError{What: "key exchange", RequestedAlgorithms: []string{"sntrup761x25519-sha512"}})
	testkit.WantError(t, err, "xssh implements none", "mlkem768x25519-sha256", "KexAlgorithms in the host's sshd_config")
}
