package file

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/state/statetest"
)

func TestProbes(t *testing.T) {
	host := statetest.New(t)
	empty, text, binary := host.Write("d/empty", ""), host.Write("d/e/text", "words\n"), host.Write("binary", "\x00\x01")
	for _, test := range []struct {
		function string
		args     arg.List
		want     any
	}{
		{"file.is_empty", arg.Of(empty), true},
		{"file.is_empty", arg.Of(host.Path("none")), false},
		{"file.is_text_file", arg.Of(text), true},
		{"file.is_text_file", arg.Of(host.Dir), false},
		{"file.is_bin_file", arg.Of(binary), true},
		{"file.is_bin_file", arg.Of(host.Path("none")), false},
		{"file.list_files", arg.Of(host.Path("d")), []string{host.Path("d"), host.Path("d/e"), text, empty}},
	} {
		if got, err := host.Env.Call(t.Context(), test.function, test.args); err != nil || !data.Equal(got, data.From(test.want)) {
			t.Errorf("%s%v gives %v, %v", test.function, test.args.Positional, got, err)
		}
	}
}
