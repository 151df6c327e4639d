package cmd

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/shlex"
	"github.com/xssh/xssh/internal/format/jsonio"
	"github.com/xssh/xssh/internal/salt/state"
)

// Stateful is the argument of that name.
type Stateful struct {
	On       bool
	TestName string
}

// Decode implements [arg.Decoder].
func (s *Stateful) Decode(v data.Value) error {
	if _, isFlag := v.(bool); isFlag || !data.Truth(v) {
		s.On = v == true
		return nil
	}
	var pairs arg.Pairs
	if pairs.Decode(v) != nil || pairs.Len() != 1 || !pairs.Has("test_name") {
		return errors.New("must be True, False or a list that holds test_name")
	}
	*s = Stateful{On: true, TestName: pairs.Text("test_name")}
	return nil
}

// readReport fills in a plan from what a stateful command printed: a JSON
// object, or name=value pairs on the last line. Silence means no change.
func readReport(out output, p *state.Plan) error {
	if out.Stdout == "" {
		p.Comment = out.Stderr
		return nil
	}
	report, before, err := parseReport(out.Stdout)
	if err != nil {
		p.Changes.Update(out.Map())
		return err
	}
	p.Comment = report.Text("comment")
	report.Delete("comment")
	switch changed := report.Text("changed"); strings.ToLower(changed) {
	case "true", "yes", "1":
		p.Changes.Update(out.Map())
		p.Changes.Update(report)
		p.Changes.Set("stdout", before)
	case "false", "no", "0":
	default:
		if report.Has("changed") {
			return fmt.Errorf("it reported changed=%q, which is neither yes nor no", changed)
		}
	}
	return nil
}

func parseReport(stdout string) (report *data.Map, before string, err error) {
	unreadable := errors.New("it is stateful, so it must print a JSON object or end with a line of name=value pairs")
	if value, err := jsonio.Load("stdout", stdout); err == nil {
		if report, ok := value.(*data.Map); ok {
			return report, "", nil
		}
		return nil, "", unreadable
	}
	last := strings.TrimRightFunc(stdout, unicode.IsSpace)
	if i := strings.LastIndexByte(last, '\n'); i >= 0 {
		before, last = last[:i], last[i+1:]
	}
	words, err := shlex.Split(last)
	if err != nil {
		return nil, "", unreadable
	}
	report = new(data.Map)
	for _, word := range words {
		name, value, ok := strings.Cut(word, "=")
		if !ok {
			return nil, "", unreadable
		}
		report.Set(name, value)
	}
	return report, before, nil
}
