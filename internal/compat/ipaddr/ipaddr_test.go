package ipaddr

import (
	"testing"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		"10.0.0.1": "10.0.0.1", "10.0.0.1/255.255.240.0": "10.0.0.1/20", "10.0.0.1/0.0.0.255": "10.0.0.1/24",
		"2001:DB8:0::1/64": "2001:db8::1/64", "::ffff:1.2.3.4": "::ffff:102:304",
		"10.0.0.1/33": "refused", "10.0.0.1/255.0.255.0": "refused", "10.0.0.01": "refused", "::1/255.0.0.0": "refused",
	} {
		got := "refused"
		if a, ok := Parse(text); ok {
			got = a.String()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

func TestIs(t *testing.T) {
	for _, c := range []struct{ property, has, lacks string }{
		{"private", "192.0.2.1", "192.0.0.9"}, {"public", "100.64.0.1", "fd00::1"}, {"loopback", "127.1.1.1", "::1/64"},
		{"link-local", "fe80::1%eth0", "10.0.0.1"}, {"multicast", "224.0.0.1", "240.0.0.1"},
	} {
		for text, want := range map[string]bool{c.has: true, c.lacks: false} {
			a, _ := Parse(text)
			if got, known := a.Is(c.property); got != want || !known {
				t.Errorf("%s is %s: got %t, want %t", text, c.property, got, want)
			}
		}
	}
}
