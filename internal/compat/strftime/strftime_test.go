package strftime

import (
	"testing"
	"time"
)

func TestFormat(t *testing.T) {
	moment := time.Date(2021, 1, 3, 0, 5, 9, 123456000, time.UTC) // a Sunday in the last ISO week of 2020
	for format, want := range map[string]string{
		"%Y-%m-%d %H:%M:%S.%f %z": "2021-01-03 00:05:09.123456 +0000",
		"%G %V %U %W %u %w %j":    "2020 53 01 00 7 0 003",
		"%-d|%e|%_m|%0e|%I %p|%k": "3| 3| 1|03|12 AM| 0",
		"%^a %B|%c|%s":            "SUN January|Sun Jan  3 00:05:09 2021|1609632309",
		"Mon 1 %% %Q %":           "Mon 1 % %Q %",
	} {
		if got := Format(moment, format); got != want {
			t.Errorf("%s: got %q, want %q", format, got, want)
		}
	}
}
