package debconf

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/salt/fetch"
	"github.com/xssh/xssh/internal/salt/module"
)

func init() {
	module.Register("debconf.get_selections", module.ReadsHost, selectionArgs{FetchEmpty: true}, getSelections)
	module.Register("debconf.show", module.ReadsHost, showArgs{}, show)
	module.Register("debconf.set", module.ChangesHost, setArgs{}, set)
	module.Register("debconf.set_file", module.ChangesHost, fileArgs{}, setFile)
}

type selectionArgs struct {
	FetchEmpty bool `arg:"fetchempty"` // Include the questions that have no answer.
}

// getSelections returns the question, type and answer of all that each package asks.
func getSelections(_ context.Context, env *module.Env, a selectionArgs) (map[string][][]string, error) {
	db, err := read(env, true)
	selections := map[string][][]string{}
	for _, name := range slices.Sorted(maps.Keys(db)) {
		question := db[name]
		if slices.Contains([]string{"", "text", "title"}, question["Type"]) || question["Value"] == "" && !a.FetchEmpty {
			continue
		}
		for owner := range strings.SplitSeq(question["Owners"], ", ") {
			selections[owner] = append(selections[owner], []string{name, question["Type"], question["Value"]})
		}
	}
	return selections, err
}

type showArgs struct {
	Name string `arg:"name,required"` // The package.
}

// show returns the question, type and answer of all that one package asks, or null.
func show(ctx context.Context, env *module.Env, a showArgs) (data.Value, error) {
	selections, err := getSelections(ctx, env, selectionArgs{FetchEmpty: true})
	if answers, ok := selections[a.Name]; ok {
		return data.From(answers), err
	}
	return nil, err
}

type setArgs struct {
	Answer
	More []string `arg:"extra,rest"` // Further words of the answer.
}

// set answers one question.
func set(ctx context.Context, env *module.Env, a setArgs) (bool, error) {
	a.Value = strings.Join(append([]string{a.Value}, a.More...), " ")
	return true, setAnswers(ctx, env, a.Answer)
}

type fileArgs struct {
	Path    string `arg:"path,required"` // The file of selections, as a URL or a path.
	Saltenv string `arg:"saltenv"`       // The environment of a salt:// file.
}

// setFile answers the questions in a file of selections.
func setFile(ctx context.Context, env *module.Env, a fileArgs) (bool, error) {
	answers, err := load(ctx, env.InSaltenv(a.Saltenv), a.Path, fetch.Template{}, nil)
	if err != nil {
		return false, err
	}
	return true, setAnswers(ctx, env, answers...)
}
