package timezone

import (
	"errors"
	"io/fs"
	"testing"

	"github.com/xssh/xssh/data"
)

func TestZoneNames(t *testing.T) {
	for name, ok := range map[data.Value]bool{
		"UTC": true, "Etc/GMT+1": true, "": false, "../../../etc/shadow": false, "/etc/localtime": false, "-h": false, "a\nb": false, "$(id)": false, false: false,
	} {
		if err := new(zone).Decode(name); (err == nil) != ok {
			t.Errorf("%q: %v", name, err)
		}
	}
	if inUse, err := zone("Nowhere/Land").InUse(); inUse || !errors.Is(err, fs.ErrNotExist) {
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
