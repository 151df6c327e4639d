package digest

import (
	"strings"
	"testing"
)

func TestDigestsOfABC(t *testing.T) {
	for hashType, start := range map[string]string{
		"md5": "90015098", "sha1": "a9993e36", "sha224": "23097d22", "sha256": "ba7816bf", "sha384": "cb00753f", "sha512": "ddaf35a1",
	} {
		got, err := OfText(hashType, "abc")
		if told, _ := TypeOf(got); !strings.HasPrefix(got, start) || told != hashType || err != nil {
			t.Errorf("%s: got %s, which reads as %q, and %v", hashType, got, told, err)
		}
	}
	if _, err := OfText("crc32", "abc"); err == nil {
		t.Error("an unknown type was accepted")
	}
	if told, ok := TypeOf(strings.Repeat("0", 32) + "zz"); ok {
		t.Errorf("text that is not hex reads as %s", told)
	}
}
