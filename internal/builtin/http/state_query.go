package http

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/arg"
	"github.com/xssh/xssh/internal/compat/pyre"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
	"github.com/xssh/xssh/internal/salt/state"
)

func init() {
	defaults := Query{MatchType: "string", StatusType: "string", Interval: defaultInterval, options: defaultOptions}
	state.Register("http.query", defaults, state.InProcess, state.MakesNothing)
	defaults.Wait = defaultWait
	state.Register("http.wait_for_successful_query", Wait{defaults}, state.InProcess, state.MakesNothing)
}

// Query makes a request from the host, and fails unless the answer has the given status and text. A dry run makes no request.
//
//manual:idle headers decode decode_type decode_body
type Query struct {
	Name       string          `arg:"name,required"`    // The URL.
	Match      arg.Opt[string] `arg:"match"`            // Text that the body must hold.
	MatchType  string          `arg:"match_type"`       // string, or pcre if match is a regular expression.
	Status     []string        `arg:"status"`           // The status that the answer must have, or a list of those that it may have.
	StatusType string          `arg:"status_type"`      // string, list, or pcre if status is a regular expression.
	Wait       float64         `arg:"wait_for"`         // How many seconds to keep trying.
	Interval   float64         `arg:"request_interval"` // The seconds between two requests.
	options

	_ struct{} `inert:"text" unknown:"warn"`
}

// Precheck implements [state.Prechecker].
func (s Query) Precheck() error {
	switch {
	case !s.Match.Set && len(s.Status) == 0:
		return errors.New("give match or status, to say what a good answer is")
	case s.MatchType != "string" && s.MatchType != "pcre":
		return fmt.Errorf("match_type must be string or pcre, not %q", s.MatchType)
	case !slices.Contains([]string{"string", "list", "pcre"}, s.StatusType):
		return fmt.Errorf("status_type must be string, list or pcre, not %q", s.StatusType)
	}
	_, matchErr := holds(s.MatchType, s.Match.Value, "")
	_, statusErr := holds(s.StatusType, strings.Join(s.Status, "|"), "")
	return errors.Join(matchErr, statusErr)
}

// Plan implements [state.State].
func (s Query) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return s.plan(env, false), nil
}

// Wait repeats a request until the answer has the given status and text, and fails if the time is up first. A dry run makes no request.
//
//manual:idle headers decode decode_type decode_body
type Wait struct{ Query }

// Plan implements [state.State].
func (s Wait) Plan(_ context.Context, env *module.Env) (*state.Plan, error) {
	return s.plan(env, true), nil
}

// plan repeats a request that fails. One that succeeds with the wrong answer is repeated only if untilGood.
func (s Query) plan(env *module.Env, untilGood bool) *state.Plan {
	url := fetch.Redact(s.Name)
	return state.Check(env.Test, "get a good answer from "+url, func(ctx context.Context) (string, error) {
		var answer *data.Map
		var fault error
		_, err := state.Poll(ctx, s.Wait, s.Interval, func() (done bool, err error) {
			if answer, err = query(ctx, env, queryArgs{URL: s.Name, options: s.options, Status: true, Text: true}); err != nil {
				return false, err
			}
			fault = s.judge(answer)
			return fault == nil || !untilGood && !answer.Has("error"), nil
		})
		return fmt.Sprintf("%s answered as it should, with the status %s", url, answer.Text("status")), errors.Join(err, fault)
	})
}

func (s Query) judge(answer *data.Map) error {
	status := answer.Text("status")
	if status == "0" {
		return errors.New(answer.Text("error"))
	}
	if len(s.Status) > 0 {
		wanted, good := strings.Join(s.Status, " or "), slices.Contains(s.Status, status)
		if s.StatusType == "pcre" {
			good, _ = holds("pcre", strings.Join(s.Status, "|"), status)
		}
		if !good {
			return fmt.Errorf("the status is %s, not %s", status, wanted)
		}
	}
	if !s.Match.Set {
		return nil
	}
	if answer.Has("error") && len(s.Status) == 0 { // an error page may well hold the word that is looked for
		return errors.New(answer.Text("error"))
	}
	body := answer.Text("body")
	if raw, ok := answer.Get("body").(data.Bytes); ok {
		body = string(raw)
	}
	found, err := holds(s.MatchType, s.Match.Value, body)
	if err == nil && !found {
		err = fmt.Errorf("the body does not hold %q", s.Match.Value)
	}
	return err
}

func holds(kind, wanted, text string) (bool, error) {
	if kind != "pcre" {
		return strings.Contains(text, wanted), nil
	}
	pattern, err := pyre.Compile(wanted, 0)
	if err != nil {
		return false, err
	}
	found, err := pattern.Search(text)
	return found != nil, err
}
