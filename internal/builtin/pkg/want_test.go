package pkg

import (
	"testing"

	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/machine/pkgmgr"
)

func TestSatisfies(t *testing.T) {
	apt, err := pkgmgr.For("Debian", pkgmgr.Host{Arch: "amd64"})
	if err != nil {
		t.Fatal(err)
	}
	h := &host{Manager: apt}
	for conditions, want := range map[string]bool{
		"": true, "1.5-2": true, "=2:1.5-2": true, "1:1.5-2": false, "1.5": false, "1.*": true, "2:1.5*": true, "1.6*": false,
		"!=1.5-2": false, "!=1.4*": true, ">9": true, "<9": false, ">=2:1.5, <2:2": true, ">=2:1.5,<<2:1.5-2": false, "=>1": false,
	} {
		if got := h.Satisfies("2:1.5-2", conditions, arg.Opt[bool]{}); got != want {
			t.Errorf("2:1.5-2 against %q = %v", conditions, got)
		}
	}
	if !h.Satisfies("2:1.5-2", "<9", arg.Some(true)) || h.Satisfies("2:1.5-2", "1.5-2", arg.Some(false)) {
		t.Error("ignore_epoch has no effect")
	}
}

func TestRefusesWhatAManagerWouldMisread(t *testing.T) {
	for _, s := range []selection{{Name: "--purge"}, {Name: "sudo-"}, {Name: "a", Version: "=>1"}, {Name: "a", Version: "1,"}} {
		if s.Validate() == nil {
			t.Errorf("%+v was accepted", s)
		}
	}
}
