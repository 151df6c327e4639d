package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheMeterNamesTheStepAndItsHosts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var moving, plain screen
		for m, s := range map[*Meter]*screen{live(&moving, 0): &moving, Plain(&plain, 0): &plain} {
			defer m.Close()
			m.Expect(3)
			m.Begin("drain", []string{"lb"})
			m.Step("lb", "cmd.run")
			m.Leave("lb")
			m.End("drain", false)
			m.Begin("upgrade", nil)
			m.Begin("upgrade", []string{"db", "web"})
			m.Step("web", "connect")
			s.take()
		}
		time.Sleep(firstPlain)
		for _, shown := range []string{moving.take(), plain.take()} {
			for _, want := range []string{"1/3 steps done", "1 running", "step upgrade on db, web"} {
				if !strings.Contains(shown, want) || strings.Contains(shown, "drain") {
					t.Errorf("want %q, and no finished step, in %q", want, shown)
				}
			}
		}
	})
}
