package crypt

import (
	"strings"
	"testing"
)

// The hashes are those of libxcrypt.
func TestMatchesSystemHashes(t *testing.T) {
	for _, test := range []struct{ password, hash string }{
		{"Hello world!", "$6$saltstring$svn8UoSVapNtMuq1ukKS4tPQd8iKwSMHWjl/O817G3uBnIFNjnQJuesI68u4OTLiBFdcbYEdFCoEOfaS35inz1"},
		{"Hello world!", "$5$saltstring$5B8vYYiY.CVt1RlTTf8KbXBH3hsxY/GNooZaBBGWEc5"},
		{"", "$6$a$Z6IPkDduHdwavesVY2NFMpOHkigshxPYdhfLg0D3A7/XFQcso9RV2E8qczyJ2su.dj6RRLaTpvgwN1rZfK0I9."},
		{"pässword pässword pässword pässword pässword pässword pässword pässword pässword ", "$6$rounds=1400$anotherlongsalts$ZCa/7IAbEKSTwKi5l6Lwf0MKN501GGRjRTrYEdP1TnmSp/ugJxnXHR3XgGe4zPLHaQ1ne5sfwWi.O9QAG9/Xh0"},
		{"pässword pässword pässword pässword pässword pässword pässword pässword pässword ", "$5$rounds=1000$x$iftKW9mUXDqJK.1Q6o4wd1bCPxLYxDU2948T7PFVaY6"},
	} {
		if !Matches(test.password, test.hash) || Matches(test.password+"x", test.hash) {
			t.Errorf("%s should match %q and nothing else", test.hash, test.password)
		}
	}
	for _, stored := range []string{"", "!", "*", "$y$j9T$abc$def", "$6$rounds=x$a$b"} {
		if Matches("", stored) {
			t.Errorf("%q matched", stored)
		}
	}
}

func TestRandomSalt(t *testing.T) {
	first, _ := Hash("x", "", "sha512")
	second, _ := Hash("x", "", "sha512")
	if first == second || !strings.HasPrefix(first, "$6$") || !Matches("x", first) {
		t.Errorf("got %s and %s", first, second)
	}
}
