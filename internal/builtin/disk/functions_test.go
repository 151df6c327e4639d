package disk

import (
	"testing"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/module/moduletest"
	"github.com/xssh/xssh/internal/test/testkit"
)

func TestNamesWithSpacesAndAnUnreadableFilesystem(t *testing.T) {
	testkit.StandIn(t, "df", `echo 'Filesystem 1024-blocks Used Available Capacity Mounted on
//nas/my share  100  42  58  42% /mnt/my share'; echo 'df: /x: Permission denied' >&2; exit 1`)
	moduletest.Check(t, []moduletest.Case{
		{Function: "disk.usage", Want: "{'/mnt/my share': {'filesystem': '//nas/my share', '1K-blocks': '100', 'used': '42', 'available': '58', 'capacity': '42%'}}"},
		{Function: "disk.inodeusage", Want: "{'/mnt/my share': {'filesystem': '//nas/my share', 'inodes': '100', 'used': '42', 'free': '58', 'use': '42%'}}"},
		{Function: "disk.usage", Args: arg.Of("h"), WantErr: "the flags a and l"},
		{Function: "disk.percent", Want: "{'/mnt/my share': '42%'}"},
		{Function: "disk.percent", Args: arg.Of("/mnt/my share"), Want: "42%"},
		{Function: "disk.percent", Args: arg.Of("/x"), Want: "{}"},
	})
}

func TestBlkid(t *testing.T) {
	testkit.NeedProgram(t, "blkid")
	image := t.TempDir() + "/swap"
	testkit.Write(t, image, string(make([]byte, 1<<20)), 0o600)
	moduletest.Check(t, []moduletest.Case{{Function: "disk.blkid", Args: arg.Of(image), Want: "{}"}})
	testkit.Run(t, testkit.NeedProgram(t, "mkswap"), "-L", `a "b"`, image)
	got := testkit.Must(module.NewEnv(data.Target{}).Call(t.Context(), "disk.blkid", arg.Of(image))).(*data.Map).Map(image)
	if got.Text("LABEL") != `a "b"` || got.Text("TYPE") != "swap" {
		t.Errorf("got %s", got)
	}
}
