package sshrun

import (
	"fmt"
	"io"
	"net"
	"strings"

	"golang.org/x/crypto/ssh/agent"
)

// forward carries connections to a port or socket on the host to one that the controller reaches.
type forward struct{ listen, target socketAddress }

type socketAddress struct{ network, address string }

func (o *options) forwards() []forward {
	if o.flag("clearallforwardings", false) {
		return nil
	}
	var forwards []forward
	for _, option := range o.All("remoteforward") {
		spec := strings.Join(option.Args, ":")
		f, ok := parseForward(spec)
		if !ok {
			o.fail(option, "(remote_port_forwards) must be [address:]port:host:port, or name sockets, not %q", spec)
		}
		forwards = append(forwards, f)
	}
	return forwards
}

func parseForward(spec string) (forward, bool) {
	fields := splitOutsideBrackets(spec)
	targetFields := 2
	if strings.HasPrefix(fields[len(fields)-1], "/") {
		targetFields = 1
	}
	cut := len(fields) - targetFields
	if cut < 1 {
		return forward{}, false
	}
	listen, listenOK := parseSocketAddress(fields[:cut])
	target, targetOK := parseSocketAddress(fields[cut:])
	return forward{listen, target}, listenOK && targetOK
}

func parseSocketAddress(fields []string) (socketAddress, bool) {
	if len(fields) == 1 && strings.HasPrefix(fields[0], "/") {
		return socketAddress{"unix", fields[0]}, true
	}
	host, port := "localhost", fields[len(fields)-1]
	if len(fields) == 2 {
		if host = fields[0]; host == "" || host == "*" {
			host = "0.0.0.0"
		}
	}
	_, valid := parsePort(port)
	return socketAddress{"tcp", net.JoinHostPort(host, port)}, valid && len(fields) <= 2
}

func splitOutsideBrackets(spec string) []string {
	fields, bracketed := []string{""}, false
	for _, c := range spec {
		switch {
		case c == '[' || c == ']':
			bracketed = c == '['
		case c == ':' && !bracketed:
			fields = append(fields, "")
		default:
			fields[len(fields)-1] += string(c)
		}
	}
	return fields
}

func (o *options) forwardedAgent(usual string) string {
	switch strings.ToLower(o.Text("forwardagent", "no")) {
	case "no", "false":
		return ""
	case "yes", "true":
		return usual
	}
	return o.socket("forwardagent")
}

func (c *Conn) startForwarding(r *route, warn func(string)) error {
	if r.forwardedAgent != "" {
		if err := agent.ForwardToRemote(c.client, r.forwardedAgent); err != nil {
			warn(fmt.Sprintf("cannot forward the agent: %v", err))
		} else {
			c.forwardsAgent = true
		}
	}
	for _, f := range r.forwards {
		listener, err := c.client.Listen(f.listen.network, f.listen.address)
		if err == nil {
			go serveForward(listener, f.target, warn)
			continue
		}
		err = fmt.Errorf("%s does not let %s be forwarded: %w", r.endpoint(), f.listen.address, err)
		if r.needForwards {
			return err
		}
		warn(err.Error())
	}
	return nil
}

// serveForward returns when the connection ends.
func serveForward(listener net.Listener, target socketAddress, warn func(string)) {
	for {
		remote, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer remote.Close()
			local, err := net.DialTimeout(target.network, target.address, defaultTimeout)
			if err != nil {
				warn(fmt.Sprintf("cannot forward a connection: %v", err))
				return
			}
			defer local.Close()
			sent := make(chan struct{})
			go func() {
				defer close(sent)
				relay(local, remote)
			}()
			relay(remote, local)
			<-sent
		}()
	}
}

// relay passes on the end of a stream too. A failure shows at both ends as a closed connection.
func relay(to, from net.Conn) {
	_, err := io.Copy(to, from)
	if half, ok := to.(interface{ CloseWrite() error }); ok && err == nil {
		_ = half.CloseWrite()
		return
	}
	_ = to.Close()
}
