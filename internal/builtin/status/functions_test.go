package status

import (
	"testing"
	"time"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/salt/module"
)

func TestTime(t *testing.T) {
	const layout = "Monday, 02. January 2006 03:04PM"
	before := time.Now().Format(layout)
	got, err := module.NewEnv(data.Target{}).Call(t.Context(), "status.time", arg.List{})
	if err != nil || got != before && got != time.Now().Format(layout) {
		t.Errorf("got %v, %v; want %s", got, err, before)
	}
}
