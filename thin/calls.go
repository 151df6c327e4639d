package thin

import (
	"context"
	"fmt"

	"github.com/xssh/xssh/internal/runner/wire"
	"github.com/xssh/xssh/internal/salt/module"
)

// calls runs functions in order. An error belongs to the request after the last answer.
func (s *Session) calls(ctx context.Context, requests []module.Request, guessing bool) (answers []*wire.Answer, _ error) {
	message, needed := &wire.Calls{Guessing: guessing}, len(requests)
	if guessing {
		needed = 1
	}
	for _, request := range requests {
		message.Calls = append(message.Calls, wire.Call{Function: request.Function, Args: request.Args})
	}
	done, err := s.askEach(ctx, message, func(answer *wire.Answer) bool {
		answers = append(answers, answer)
		return len(answers) <= len(requests)
	})
	switch {
	case err != nil:
		reached := min(len(answers), needed-1)
		return answers[:reached], fmt.Errorf("%s: %w", requests[reached].Function, err)
	case len(answers) >= needed:
		return answers, nil
	case done.Err() == nil:
		return answers, fmt.Errorf("%s: the host gave no answer", requests[len(answers)].Function)
	}
	return answers, done.Err()
}
