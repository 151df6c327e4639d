package plugin

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/xssh/xssh/data"
	"github.com/xssh/xssh/internal/base/memo"
	"github.com/xssh/xssh/internal/salt/outcome"
)

// Library answers questions about the Salt that salt_python names. A subject that it does not have gets nil.
type Library func(ctx context.Context, question Question, subject string) (data.Value, error)

// Question is what a [Library] can be asked.
type Question string

const (
	// AskContents gets Salt's version, and the packages that can be imported.
	AskContents Question = "contents"
	// AskFamily gets, for a subject such as states.pkg, the signatures of its functions by name and the words of its source.
	AskFamily Question = "family"
	// AskNames gets the names of all functions of a kind.
	AskNames Question = "names"
	// AskImport gets the text of a Python module and of some that it imports, by their dotted names.
	AskImport Question = "import"
	// AskTemplate gets a file of the folder salt/templates.
	AskTemplate Question = "template"
)

// loan is a Library with its answers kept.
type loan struct {
	library Library
	answers memo.Table
	imports sync.Map
}

func (l *loan) ask(question Question, subject string) (data.Value, error) {
	// No caller's context: the answer is shared, and the channel's end also ends the wait.
	ctx := context.Background()
	if question != AskImport {
		return memo.GetWithin(ctx, &l.answers, [2]string{string(question), subject}, func() (data.Value, error) { return l.library(ctx, question, subject) })
	}
	if known, ok := l.imports.Load(subject); ok {
		return known, nil
	}
	answer, err := l.library(ctx, question, subject)
	modules, _ := answer.(*data.Map)
	for name, module := range modules.All() {
		l.imports.Store(data.Str(name), module)
	}
	return modules.Get(subject), err
}

// signature is what one of Salt's functions takes, on any platform.
type signature struct {
	params, required []string
	open             bool     // it has **kwargs
	keywords         []string // what its module is seen to look for there
	words            []string // all the names in its module, sorted
}

// find returns nil if there is no library, or it has no such function.
func (l *loan) find(kind Kind, name string) (*signature, error) {
	family, function, _ := strings.Cut(name, ".")
	if l == nil {
		return nil, nil
	}
	return memo.Get(&l.answers, [3]string{string(kind), family, function}, func() (*signature, error) {
		answer, err := l.ask(AskFamily, string(kind)+"."+family)
		described, _ := answer.(*data.Map)
		variants, _ := data.Items(described.Map("functions").Get(function))
		if len(variants) == 0 && (function != "" || described == nil) {
			return nil, err
		}
		s := &signature{words: outcome.Texts(described.Get("words")), keywords: outcome.Texts(described.Get("keywords"))}
		for i, variant := range variants {
			fields, _ := variant.(*data.Map)
			required := outcome.Texts(fields.Get("required"))
			if i > 0 {
				required = slices.DeleteFunc(required, func(name string) bool { return !slices.Contains(s.required, name) })
			}
			s.params, s.required, s.open = append(s.params, outcome.Texts(fields.Get("params"))...), required, s.open || data.Truth(fields.Get("open"))
		}
		return s, nil
	})
}

// offers says yes if it cannot tell, so that the use reports why.
func (l *loan) offers(kind Kind, name string) bool {
	s, err := l.find(kind, name)
	return s != nil || err != nil
}

// Borrow makes the Host take what xssh lacks from a library. It comes before any call.
// If python is not empty, that program runs all Python here.
func (h *Host) Borrow(library Library, python string) {
	h.loan, h.python = &loan{library: library}, python
}

// Borrows implements [module.Borrower].
func (h *Host) Borrows() bool { return h.loan != nil }

// fromSalt says whose code an error comes from.
func fromSalt(name string, err error) error {
	if err == nil {
		return nil
	}
	wrapped := fmt.Errorf("%s is borrowed from Salt: %w", name, err)
	if errors.As(err, new(errUnavailable)) {
		return errUnavailable{wrapped}
	}
	return wrapped
}

type usedKey struct{}

// TrackBorrowed returns a context, and a way to ask which of Salt's functions and renderers were wanted under it.
func TrackBorrowed(ctx context.Context) (context.Context, func() []string) {
	used := new(sync.Map)
	return context.WithValue(ctx, usedKey{}, used), func() (names []string) {
		for name := range used.Range {
			names = append(names, name.(string))
		}
		return names
	}
}

func noteBorrowed(ctx context.Context, name string) {
	if used, ok := ctx.Value(usedKey{}).(*sync.Map); ok {
		used.Store(name, true)
	}
}
