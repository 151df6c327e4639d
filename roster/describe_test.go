package roster

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/test/sitetest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestDescribeHidesPasswordsInListsAndInTheMinesArguments(t *testing.T) {
	s := sitetest.New(t, `-- roster --
web:
  port: 2201
  minion_opts: {databases: [{name: shop, password: hunter22}]}
  mine_functions: {ssh.host_key: [{api_token: hunter23}, {private: False}]}
`)
	r, _, err := Read(t.Context(), s)
	testkit.Check(t, err)
	described := testkit.Must(r.Hosts[0].Describe())
	for field, want := range map[string]string{
		"minion_opts":    "{'databases': [{'name': 'shop', 'password': '<hidden>'}]}",
		"mine_functions": "{'ssh.host_key': [{'api_token': '<hidden>'}, {'private': False}]}",
	} {
		if got := data.Repr(described.Get(field)); got != want {
			t.Errorf("%s: got %s, want %s", field, got, want)
		}
	}
}
