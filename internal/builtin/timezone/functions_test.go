package timezone

import (
	"errors"
	"io/fs"
	"os"
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/salt/state/statetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestZoneNames(t *testing.T) {
	for name, ok := range map[data.Value]bool{
		"UTC": true, "Etc/GMT+1": true, "": false, "../../../etc/shadow": false, "/etc/localtime": false, "-h": false, "a\nb": false, "$(id)": false, false: false,
	} {
		if err := new(zone).Decode(name); (err == nil) != ok {
			t.Errorf("%q: %v", name, err)
		}
	}
	if inUse, err := zone("Nowhere/Land").InUse(new(module.Env)); inUse || !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an unknown zone gives %t, %v", inUse, err)
	}
}

func TestFiles(t *testing.T) {
	for _, test := range [][2]string{
		{zone("Asia/Tokyo").inClockFile("#ZONE=a\nZONE=\"UTC\"\nUTC=true\n"), "#ZONE=a\nZONE=\"Asia/Tokyo\"\nUTC=true\n"},
		{withClockMode("", true), "0.0 0 0.0\n0\nLOCAL\n"},
		{withClockMode("1.5 7 0.0\n7\nLOCAL\n", false), "1.5 7 0.0\n7\nUTC\n"},
	} {
		if test[0] != test[1] {
			t.Errorf("got %q, want %q", test[0], test[1])
		}
	}
}

func TestZoneAndClock(t *testing.T) {
	h := statetest.New(t)
	h.Env.Root = h.Dir
	h.Env.Grains.Set("os_family", "Debian")
	h.Write("usr/share/zoneinfo/Asia/Tokyo", "TZif tokyo")
	h.Write("usr/share/zoneinfo/UTC", "TZif utc")
	h.Write("etc/", "")
	t.Setenv("TZ", "JST-9")
	moduletest.CheckIn(t, h.Env, []moduletest.Case{
		{Function: "timezone.get_zone", Want: "UTC"},
		{Function: "timezone.set_zone", Args: arg.Of("Asia/Tokyo"), Want: "True"},
		{Function: "timezone.set_zone", Args: arg.Of("Asia"), WantErr: "no time zone"},
		{Function: "timezone.get_zone", Want: "Asia/Tokyo"},
		{Function: "timezone.zone_compare", Args: arg.Of("UTC"), Want: "False"},
		{Function: "timezone.get_zonecode", Want: "JST"},
		{Function: "timezone.get_offset", Want: "+0900"},
		{Function: "timezone.set_hwclock", Args: arg.Of("localtime"), Want: "True"},
		{Function: "timezone.get_hwclock", Want: "localtime"},
	})
	h.Converge("timezone.system", "name", "UTC", "utc", nil)
	h.Want("etc/timezone", "UTC\n")
	h.Want("etc/adjtime", "0.0 0 0.0\n0\nUTC\n")

	// A change that cannot be finished must still be there to do in the next run.
	testkit.Check(t, os.Remove(h.Path("etc/timezone")))
	testkit.Check(t, os.Symlink("none/timezone", h.Path("etc/timezone")))
	for range 2 {
		h.Fails("etc/timezone", "timezone.system", "name", "Asia/Tokyo")
	}
}
