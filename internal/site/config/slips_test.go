package config

import (
	"os"
	"strings"
	"testing"
)

// The file holds the keys of Salt 3007's VALID_OPTS, and of its defaults for every daemon.
func TestNoKeyOfSaltsIsTakenForASlip(t *testing.T) {
	text, err := os.ReadFile("testdata/salt-keys.txt")
	keys := strings.Fields(string(text))
	if err != nil || len(keys) < 500 {
		t.Fatalf("read %d keys: %v", len(keys), err)
	}
	for _, key := range append(keys, "roles", "users", "ip", "uid", "rest", "mysql.host") {
		if err := CheckKey(key); err != nil {
			t.Error(err)
		}
	}
}
