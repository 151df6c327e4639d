package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/internal/cli/progress"
)

func openTerminal(t *testing.T) (screen, terminal *os.File) {
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = screen.Close() })
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0)
	}
	if err == nil {
		terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = terminal.Close() })
	return screen, terminal
}

func TestTheNoticeOfCtrlCTakesThePlaceOfTheMeter(t *testing.T) {
	t.Setenv("TERM", "xterm")
	t.Setenv("CI", "")
	screen, terminal := openTerminal(t)
	in := invocation{stderr: terminal, meter: new(shownMeter)}
	in.meter.Store(progress.New(terminal, 1))
	defer in.meter.Load().Close()
	shown := bufio.NewReader(screen)
	if _, err := shown.ReadString('J'); err != nil { // the end of the first frame
		t.Fatal(err)
	}
	in.notice("interrupted")
	before, err := shown.ReadString('x')
	if err != nil || !strings.HasSuffix(before, "\r\x1b[J\r\rx") {
		t.Errorf("the meter was not erased before the notice: %q, %v", before, err)
	}
}
