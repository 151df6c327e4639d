package file

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestAMergeKeepsAnOptionWithoutAValue(t *testing.T) {
	h := statetest.New(t)
	h.Converge("file.serialize", "name", h.Write("my.cnf", "[db]\nskip-networking\n"), "serializer", "configparser", "merge_if_exists", true,
		"deserializer_opts", data.NewMap("allow_no_value", true), "dataset", data.NewMap("db", data.NewMap("port", "1")))
	h.Want("my.cnf", "[db]\nskip-networking\nport = 1\n\n\n")
}
