package network

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"golang.org/x/net/dns/dnsmessage"
)

// As dig's.
const tries, patience = 3, 5 * time.Second

// askServer returns the addresses that one server has for a name. Package net will not do: it looks in /etc/hosts first, and adds the search domains.
func askServer(ctx context.Context, server, host string, six bool) (addresses []string, err error) {
	if _, _, err := net.SplitHostPort(server); err != nil {
		server = net.JoinHostPort(server, "53")
	}
	question := dnsmessage.Question{Type: dnsmessage.TypeA, Class: dnsmessage.ClassINET}
	if six {
		question.Type = dnsmessage.TypeAAAA
	}
	if question.Name, err = dnsmessage.NewName(strings.TrimSuffix(host, ".") + "."); err != nil {
		return nil, err
	}
	reply, err := exchange(ctx, "udp", server, question)
	for try := 1; try < tries && errors.Is(err, os.ErrDeadlineExceeded); try++ {
		reply, err = exchange(ctx, "udp", server, question)
	}
	if err == nil && reply.Truncated {
		reply, err = exchange(ctx, "tcp", server, question)
	}
	if err == nil && reply.RCode != dnsmessage.RCodeSuccess && reply.RCode != dnsmessage.RCodeNameError {
		err = fmt.Errorf("it answered %s", strings.TrimPrefix(reply.RCode.String(), "RCode"))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot ask %s for %s: %w", server, host, err)
	}
	for _, answer := range reply.Answers {
		switch record := answer.Body.(type) {
		case *dnsmessage.AResource:
			addresses = append(addresses, netip.AddrFrom4(record.A).String())
		case *dnsmessage.AAAAResource:
			addresses = append(addresses, netip.AddrFrom16(record.AAAA).String())
		}
	}
	return addresses, nil
}

func exchange(ctx context.Context, network, server string, question dnsmessage.Question) (reply dnsmessage.Message, err error) {
	query := dnsmessage.Message{Header: dnsmessage.Header{ID: uint16(rand.Uint32()), RecursionDesired: true}, Questions: []dnsmessage.Question{question}}
	packet, err := query.Pack()
	if err != nil {
		return reply, err
	}
	conn, err := (&net.Dialer{Timeout: patience}).DialContext(ctx, network, server)
	if err != nil {
		return reply, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if network == "tcp" {
		packet = append(binary.BigEndian.AppendUint16(nil, uint16(len(packet))), packet...)
	}
	_ = conn.SetDeadline(time.Now().Add(patience)) // fails only if it is closed
	if _, err := conn.Write(packet); err != nil {
		return reply, err
	}
	for {
		if packet, err = readPacket(conn, network); err != nil {
			return reply, err
		}
		// One that was cut short need not parse beyond its header.
		if reply.Header, err = new(dnsmessage.Parser).Start(packet); err != nil || reply.ID != query.ID || !reply.Response {
			continue
		}
		if !reply.Truncated || network == "tcp" {
			err = reply.Unpack(packet)
		}
		return reply, err
	}
}

// readPacket returns the next message. Over TCP its length comes first.
func readPacket(conn net.Conn, network string) ([]byte, error) {
	packet := make([]byte, 1<<16)
	if network == "udp" {
		n, err := conn.Read(packet)
		return packet[:n], err
	}
	if _, err := io.ReadFull(conn, packet[:2]); err != nil {
		return nil, err
	}
	n, err := io.ReadFull(conn, packet[:binary.BigEndian.Uint16(packet)])
	return packet[:n], err
}
