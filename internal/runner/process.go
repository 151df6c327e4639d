package runner

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/xssh/xssh/internal/runner/wire"
)

// Main is the runner as a process, which starts in the folder that holds it.
func Main(args []string) error {
	var options Options
	flags := flag.NewFlagSet("xssh-thin", flag.ContinueOnError)
	sum := flags.String("install", "", "check that this program has that CRC-32, rename it to the argument, and exit")
	isNew := flags.Bool("prune", false, "remove old runners and uploads from the runner's folder")
	cwd := flags.String("cwd", "", "the folder to work in")
	umask := flags.String("umask", "", "the umask, in octal")
	path := flags.String("path", "", "the PATH, in which $PATH is the inherited one")
	wipe := flags.Int("wipe", 0, "1 removes the runner's folder, and 2 its parent too if that is then empty")
	offer := flags.String("seal", "", "the controller's public key, with which to seal the streams")
	flags.StringVar(&options.GrainsFile, "grains", "", "the grains file")
	flags.StringVar(&options.LockDir, "lock", "", "the folder of the run lock")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if *sum != "" {
		return install(os.Args[0], *sum, flags.Arg(0))
	}
	if *isNew {
		prune(filepath.Base(os.Args[0]))
	}

	// Caught and not ignored, since programs that states start would inherit that.
	ctx, cancel := signal.NotifyContext(context.Background(), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	defer cancel()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	// A running program needs no file, so wiping first also covers a runner that is killed.
	wipeFolder(*wipe)
	options.Wiped = *wipe > 0
	if err := settle(*cwd, *umask, *path); err != nil {
		return err
	}
	in, err := takeOver(0)
	if err != nil {
		return err
	}
	out, err := takeOver(1)
	if err != nil {
		return err
	}
	streams, answer := wire.Streams{Reader: in, Writer: out}, []byte(nil)
	if *offer != "" {
		if streams, answer, err = wire.AnswerSeal(*offer, streams); err != nil {
			return fmt.Errorf("cannot seal the streams: %w", err)
		}
	}
	if _, err := out.Write(append([]byte(wire.Marker), answer...)); err != nil {
		return err
	}
	return Serve(ctx, streams.Reader, streams.Writer, options)
}

// settle sets what states and their programs inherit.
func settle(cwd, umask, path string) error {
	if cwd != "" {
		if os.Chdir(cwd) != nil {
			cwd = "/" // a sudo_user may not enter the login's home
		}
		if err := os.Chdir(cwd); err != nil {
			return err
		}
		_ = os.Unsetenv("OLDPWD") // the names are valid
		_ = os.Setenv("PWD", cwd)
	}
	// A bash that takes itself for the first shell of an SSH session reads ~/.bashrc, whose output would join a command's.
	if level, _ := strconv.Atoi(os.Getenv("SHLVL")); level < 1 {
		_ = os.Setenv("SHLVL", "1")
	}
	if umask != "" {
		bits, err := strconv.ParseUint(umask, 8, 9)
		if err != nil {
			return fmt.Errorf("the umask %q is not octal", umask)
		}
		syscall.Umask(int(bits))
	}
	if path == "" {
		return nil
	}
	inherited := os.Getenv("PATH")
	return os.Setenv("PATH", strings.NewReplacer("${PATH}", inherited, "$PATH", inherited).Replace(path))
}

// takeOver moves a standard stream to where neither a stray print nor a child can reach it.
func takeOver(fd int) (*os.File, error) {
	private, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 3)
	if err != nil {
		return nil, err
	}
	if null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0); err == nil {
		defer null.Close()
		if err := unix.Dup2(int(null.Fd()), fd); err != nil {
			return nil, err
		}
	}
	// A read that blocks holds the runner's one thread until Go's monitor, polling fast, hands the work to another.
	// A terminal is left alone, since others share its mode.
	var info unix.Stat_t
	if unix.Fstat(private, &info) == nil && info.Mode&unix.S_IFMT != unix.S_IFCHR {
		_ = unix.SetNonblock(private, true) // only for speed
	}
	return os.NewFile(uintptr(private), "the controller"), nil
}
