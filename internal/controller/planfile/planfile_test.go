package planfile

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/xssh/xssh/internal/test/testkit"
)

func TestTheKeyOfTheEnvironmentCarriesAPlanElsewhere(t *testing.T) {
	t.Setenv(KeyVariable, strings.Repeat("k", shortestKey))
	path := filepath.Join(t.TempDir(), "plan")
	hosts := map[string]*Host{"web1": {Outline: []Entry{{ID: "caf\xe9", Function: "test.nop"}}}}
	testkit.Check(t, Write(path, &Plan{Args: []string{"app"}, Hosts: hosts}, testkit.Must(EnsureKey(t.TempDir()))))
	file := testkit.Must(Read(path))
	if plan := testkit.Must(file.Open(testkit.Must(FindKey(t.TempDir())))); plan.Args[0] != "app" {
		t.Errorf("got %+v", plan)
	}

	// An outline that is made to look harmless passes the checksum, but not the key.
	file.Hosts["web1"] = nil
	file.Checksum = file.checksum()
	testkit.Write(t, path, string(testkit.Must(json.Marshal(file))), 0o600)
	_, err := testkit.Must(Read(path)).Open(testkit.Must(FindKey("")))
	testkit.WantError(t, err, "altered")

	t.Setenv(KeyVariable, strings.Repeat("x", shortestKey))
	_, err = file.Open(testkit.Must(FindKey("")))
	testkit.WantError(t, err, ErrOtherKey.Error())
	for _, weak := range []string{"", "hunter2"} { // CI gives a secret that is not set as empty
		t.Setenv(KeyVariable, weak)
		_, err = EnsureKey(t.TempDir())
		testkit.WantError(t, err, KeyVariable, "at least 32")
	}
}

func TestControllersThatStartAtOnceAgreeOnTheKey(t *testing.T) {
	dir, ids := filepath.Join(t.TempDir(), "pki"), make([]string, 8)
	var all sync.WaitGroup
	for i := range ids {
		all.Go(func() { ids[i] = testkit.Must(EnsureKey(dir)).id })
	}
	all.Wait()
	for _, id := range ids {
		if id != ids[0] {
			t.Fatalf("the keys are %v", ids)
		}
	}
}
