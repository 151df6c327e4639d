package service

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"time"
)

// This file reads a unit's properties from systemd's own socket, as systemctl does when it runs as root. That takes a
// small part of the time that starting systemctl does. It is the little of D-Bus that Properties.Get needs: a library would be uploaded to every host.

const (
	busSocket   = "/run/systemd/private"
	busPatience = 2 * time.Second
	// systemd queues its signals for each open connection, and they are read only with an answer.
	busIdleLimit = 100 * time.Millisecond
	// The longest value that is asked for is a word.
	longestBusMessage = 64 << 10
)

var errBus = errors.New("systemd's answer is not understood")

// The kinds of message, and the fields of a header.
const (
	methodCall, methodReturn, busSignal                    = 1, 2, 4
	pathField, interfaceField, memberField, signatureField = 1, 2, 3, 8
)

// askBus returns properties as systemctl prints them. After an error, systemctl has to be asked.
func (d Systemd) askBus(unit string, names []string) (map[string]string, error) {
	if !d.ownsBus() {
		return nil, errBus
	}
	return systemBus.ask(d.root+busSocket, unit, names)
}

// bus keeps a connection open between questions, since systemd spends ten times as long on a new one as on the answers.
type bus struct {
	mu     sync.Mutex
	socket string
	conn   net.Conn // nil unless one is open
	in     *bufio.Reader
	idle   *time.Timer
}

var systemBus bus

func (b *bus) ask(socket, unit string, names []string) (map[string]string, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	// The kept connection is dead if systemd has been executed anew.
	if b.conn != nil && b.socket == socket {
		if values, err := b.get(unit, names); err == nil {
			return values, nil
		}
	}
	if err := b.connect(socket); err != nil {
		return nil, err
	}
	return b.get(unit, names)
}

func (b *bus) connect(socket string) error {
	b.close()
	conn, err := net.DialTimeout("unix", socket, busPatience)
	if err != nil {
		return err
	}
	_ = conn.SetDeadline(time.Now().Add(busPatience))                // it fails only once closed
	_, _ = io.WriteString(conn, "\x00AUTH EXTERNAL 30\r\nBEGIN\r\n") // the user 0, in hexadecimal; a failure shows in the answer
	in := bufio.NewReader(conn)
	if line, _ := in.ReadString('\n'); !strings.HasPrefix(line, "OK ") {
		return errors.Join(errBus, conn.Close())
	}
	b.socket, b.conn, b.in = socket, conn, in
	b.idle = time.AfterFunc(busIdleLimit, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.conn == conn {
			b.close()
		}
	})
	return nil
}

func (b *bus) close() {
	if b.conn != nil {
		_ = b.conn.Close()
		b.conn = nil
	}
}

// get closes the connection after an error, so that no answer is ever taken for that of a later question.
func (b *bus) get(unit string, names []string) (values map[string]string, err error) {
	defer func() {
		if b.idle.Reset(busIdleLimit); err != nil {
			b.close()
		}
	}()
	_ = b.conn.SetDeadline(time.Now().Add(busPatience))
	var calls []byte
	for i, name := range names {
		calls = append(calls, getProperty(uint32(i+1), unit, name)...)
	}
	if _, err := b.conn.Write(calls); err != nil {
		return nil, err
	}
	// systemd has one thread, and answers these in order.
	values = map[string]string{}
	for _, name := range names {
		if values[name], err = readProperty(b.in); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// ownsBus is false where systemctl would not use the socket: for other users than root, in a chroot, and if told so.
func (d Systemd) ownsBus() bool {
	if os.Geteuid() != 0 || os.Getenv("SYSTEMD_OFFLINE") != "" {
		return false
	}
	ours, _ := os.Stat("/")
	theirs, _ := os.Stat("/proc/1/root")
	return os.SameFile(ours, theirs)
}

// busWriter builds a little-endian message.
type busWriter []byte

func (w *busWriter) align(to int) { *w = append(*w, make([]byte, -len(*w)&(to-1))...) }

func (w *busWriter) text(text string) {
	w.align(4)
	*w = append(append(binary.LittleEndian.AppendUint32(*w, uint32(len(text))), text...), 0)
}

func (w *busWriter) field(code, kind byte, value string) {
	w.align(8)
	*w = append(*w, code, 1, kind, 0)
	w.text(value)
}

func getProperty(serial uint32, unit, name string) []byte {
	const fixedHeader = 16
	w := append(busWriter{'l', methodCall, 0, 1}, make([]byte, fixedHeader-4)...)
	w.field(pathField, 'o', unitPath(unit))
	w.field(interfaceField, 's', "org.freedesktop.DBus.Properties")
	w.field(memberField, 's', "Get")
	w.align(8)
	w = append(w, signatureField, 1, 'g', 0, 2, 's', 's', 0)
	binary.LittleEndian.PutUint32(w[12:], uint32(len(w)-fixedHeader))
	w.align(8)
	header := len(w)
	w.text("org.freedesktop.systemd1.Unit")
	w.text(name)
	binary.LittleEndian.PutUint32(w[4:], uint32(len(w)-header))
	binary.LittleEndian.PutUint32(w[8:], serial)
	return w
}

func unitPath(unit string) string {
	path := []byte("/org/freedesktop/systemd1/unit/")
	for i, c := range []byte(unit) {
		if 'a' <= c|0x20 && c|0x20 <= 'z' || i > 0 && '0' <= c && c <= '9' {
			path = append(path, c)
		} else {
			path = fmt.Appendf(path, "_%02x", c)
		}
	}
	return string(path)
}

// readProperty returns the value in the next answer as systemctl prints it, and passes over signals.
func readProperty(in io.Reader) (string, error) {
	for {
		var header [16]byte
		if _, err := io.ReadFull(in, header[:]); err != nil {
			return "", err
		}
		size, fields := binary.LittleEndian.Uint32(header[4:]), binary.LittleEndian.Uint32(header[12:])
		if header[0] != 'l' || size > longestBusMessage || fields > longestBusMessage {
			return "", errBus
		}
		fields = (fields + 7) &^ 7
		rest := make([]byte, fields+size)
		if _, err := io.ReadFull(in, rest); err != nil {
			return "", err
		}
		switch header[1] {
		case busSignal:
		case methodReturn:
			return variantText(string(rest[fields:]))
		default:
			return "", errBus
		}
	}
}

// variantText reads a text, a truth value or an array of bytes. Each has its type in four bytes, and then a number.
func variantText(body string) (string, error) {
	if len(body) < 8 {
		return "", errBus
	}
	number, rest := int(binary.LittleEndian.Uint32([]byte(body[4:8]))), body[8:]
	switch kind := body[:4]; {
	case kind == "\x01s\x00\x00" && len(rest) == number+1:
		return rest[:number], nil
	case kind == "\x02ay\x00" && len(rest) == number:
		return fmt.Sprintf("%x", rest), nil
	case kind == "\x01b\x00\x00" && number == 0:
		return "no", nil
	case kind == "\x01b\x00\x00":
		return "yes", nil
	}
	return "", errBus
}
