package pkgmgr

import (
	"fmt"
	"testing"
)

func TestOwners(t *testing.T) {
	if *record {
		t.Skip("these are written by hand")
	}
	const rpmQuery = `$ rpm -qf --queryformat %{NAME}\n /x` + "\n"
	asApt, asRpm := func(s system) Tracer { return apt{s} }, func(s system) Tracer { return zypper{rpm{s}} }
	for _, c := range []struct {
		manager    func(system) Tracer
		said, want string
	}{
		{asApt, "$ dpkg-query --search /x\ndiversion by dash from: /x\ndiversion by dash to: /y\ndash, libc6:amd64: /x", "[dash libc6] false"},
		{asRpm, rpmQuery + "a\nb", "[a b] false"},
		{asRpm, rpmQuery + "file /x is not owned by any package\n? 1 ", "[] false"},
		{asRpm, rpmQuery + "\n? 1 error: cannot open Packages database", "[] true"},
		{func(s system) Tracer { return pacman{s} }, "$ pacman -Qqo /x\n\n? 1 error: No package owns /x", "[] false"},
		{func(s system) Tracer { return apk{s} }, "$ apk info --quiet --who-owns /x\nbusybox", "[busybox] false"},
	} {
		s, _ := play(t, c.said)
		if names, err := c.manager(s).Owners(t.Context(), "/x"); fmt.Sprint(names, err != nil) != c.want {
			t.Errorf("%s\ngot %q, %v; want %s", c.said, names, err, c.want)
		}
	}
}
