package thin

import (
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

func TestLocalRefusesWhatItCannotHonour(t *testing.T) {
	for name, options := range map[string]Options{
		"Sudo": {Sudo: true}, "Umask": {Umask: "077"}, "Path": {Path: "/opt/bin"}, "PreFlight": {PreFlight: []byte("true")},
	} {
		_, err := Local(t.Context(), options)
		testkit.WantError(t, err, name)
	}
}
