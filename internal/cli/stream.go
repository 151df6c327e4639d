package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/xssh/xssh/internal/controller"
	"github.com/xssh/xssh/internal/format/printable"
)

// linesOnly reports whether streamed lines take the place of the results, which they do unless those were asked for in some form.
func (d *display) linesOnly() bool {
	return d.in.flags.stream && d.settings.Format == "" && !d.settings.Static && d.settings.OutputFile == ""
}

// line prints a line of a command. It stays off stdout if results are printed there, so that they can be parsed.
func (d *display) line(line controller.Line) {
	w := d.in.stdout
	if line.Stderr || !d.linesOnly() && d.file == nil {
		w = d.in.stderr
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.printLines(w, line.ID, line.Text)
}

func (d *display) printLines(w io.Writer, id, text string) {
	d.write(id, func(key string) error {
		prefix := printable.Line(key) + ": "
		_, err := fmt.Fprintln(w, prefix+strings.ReplaceAll(printable.Text(text), "\n", "\n"+prefix))
		return err
	})
}
