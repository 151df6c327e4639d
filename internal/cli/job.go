package cli

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/xssh/xssh/internal/controller"
)

var errNoJob = errors.New("name the hosts and a function, as in: xssh '*' state.highstate (see xssh --help)")

func (in invocation) job(s settings) (job controller.Job, err error) {
	if err := in.refuseClashes(s); err != nil {
		return job, err
	}
	words := in.flags.Args().Slice()
	if in.flags.Bool("hosts") {
		words = append(words, "*")[:1]
		words = append(words, "inventory.show")
	}
	if !in.flags.Bool("local") && len(words) > 0 {
		if job.Target, err = in.target(words[0]); err != nil {
			return job, err
		}
		words = words[1:]
	}
	if strings.TrimSpace(strings.Join(words, "")) == "" {
		return job, errNoJob
	}
	if s.Raw {
		job.Command = strings.Join(words, " ")
	} else {
		job.Function = words[0]
		if job.Args, err = functionArgs(words[1:], s.NoParse); err != nil {
			return job, err
		}
	}
	job.Offline = in.flags.Bool("offline")
	if job.Rollout, err = in.rollout(); err != nil {
		return job, err
	}
	if in.flags.IsSet("shard") {
		job.Shard, err = parseShard(in.flags.String("shard"), os.Getenv)
	}
	return job, err
}

var matcherFlags = []string{"pcre", "list", "nodegroup", "grain", "grain-pcre", "compound"}

func (in invocation) refuseClashes(s settings) error {
	given := func(flag string) bool { return in.flags.IsSet(flag) || flag == "raw" && s.Raw }
	for _, rivals := range [][]string{
		append([]string{"local"}, matcherFlags...),
		{"local", "raw", "hosts"}, {"local", "raw", "offline"}, {"local", "shard"},
	} {
		first := ""
		for _, flag := range rivals {
			if given(flag) && first != "" {
				return fmt.Errorf("--%s and --%s cannot be used together", first, flag)
			}
			if given(flag) {
				first = flag
			}
		}
	}
	for _, g := range groups {
		for _, o := range g.options {
			if (g.title == loggingIn || g.title == onTheHost) && given("local") && given(o.name()) {
				return fmt.Errorf("--local and --%s cannot be used together", o.name())
			}
		}
	}
	if given("id") && !given("local") {
		return errors.New("--id needs --local: over SSH, ids come from the roster")
	}
	if given("delimiter") && !given("grain") && !given("grain-pcre") {
		return errors.New("--delimiter needs -G or -P")
	}
	return nil
}

func (in invocation) target(expression string) (controller.Target, error) {
	target := controller.Target{Kind: "glob", Expression: expression}
	for _, flag := range matcherFlags {
		if in.flags.Bool(flag) {
			target.Kind = strings.ReplaceAll(flag, "-", "_")
		}
	}
	if target.Kind == "list" {
		target.Expression = strings.Join(strings.Fields(strings.ReplaceAll(expression, ",", " ")), ",")
	}
	if !in.flags.IsSet("delimiter") {
		return target, nil
	}
	// Only a compound word can carry its own delimiter.
	delimiter := in.flags.String("delimiter")
	if len(delimiter) != 1 || strings.ContainsAny(delimiter+expression, " \t") {
		return target, errors.New("--delimiter must be one character, and the target may then hold no spaces")
	}
	engine := map[string]string{"grain": "G", "grain_pcre": "P"}[target.Kind]
	return controller.Target{Kind: "compound", Expression: engine + delimiter + "@" + expression}, nil
}

func (in invocation) rollout() (controller.Rollout, error) {
	rollout := controller.Rollout{BatchBy: in.flags.String("batch-by")}
	for flag, amount := range map[string]**controller.Amount{"batch-size": &rollout.BatchSize, "max-fail": &rollout.MaxFail} {
		if !in.flags.IsSet(flag) {
			continue
		}
		var err error
		if *amount, err = controller.ParseAmount(in.flags.String(flag)); err != nil {
			return rollout, fmt.Errorf("--%s: %w", flag, err)
		}
	}
	if rollout.BatchSize != nil && rollout.BatchSize.IsZero() {
		return rollout, errors.New("--batch-size must be more than 0")
	}
	return rollout, nil
}

// schedulers lists the variables by which each tells a job its place among its peers.
var schedulers = []struct {
	index, count string
	first        int
}{
	{"JOB_COMPLETION_INDEX", "", 0}, // a Kubernetes Indexed Job
	{"CI_NODE_INDEX", "CI_NODE_TOTAL", 1},
	{"CIRCLE_NODE_INDEX", "CIRCLE_NODE_TOTAL", 0},
	{"BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT", 0},
	{"SYSTEM_JOBPOSITIONINPHASE", "SYSTEM_TOTALJOBSINPHASE", 1},
}

func parseShard(text string, getenv func(string) string) (controller.Shard, error) {
	indexText, countText, _ := strings.Cut(text, "/")
	first := 1
	for _, scheduler := range schedulers {
		if indexText == "auto" && getenv(scheduler.index) != "" {
			indexText, first = getenv(scheduler.index), scheduler.first
			if countText == "" {
				countText = getenv(scheduler.count)
			}
		}
	}
	if indexText == "auto" {
		return controller.Shard{}, errors.New("--shard auto: no scheduler has set an index, such as JOB_COMPLETION_INDEX or CI_NODE_INDEX")
	}
	index, indexErr := strconv.Atoi(indexText)
	count, countErr := strconv.Atoi(countText)
	if index += 1 - first; indexErr != nil || countErr != nil || index < 1 || index > count {
		return controller.Shard{}, fmt.Errorf("--shard must be K/N or auto/N, with K from 1 to N, not %s/%s", indexText, countText)
	}
	return controller.Shard{Index: index, Count: count}, nil
}
