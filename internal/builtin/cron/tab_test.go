package cron

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestKeepsLinesThatItDoesNotManage(t *testing.T) {
	text := "MAILTO=me\n\n" + banner + "\nA=b c\n# two\n# lines SALT_CRON_IDENTIFIER:x\n#DISABLED#1 2 * * * a  b=c\n@reboot up\n1\t2\t*\t*\t*\ttabs\n# last\n"
	if diff := cmp.Diff(text, parse(text).String()); diff != "" {
		t.Error(diff)
	}
}

func TestSettingAJobTwiceChangesNothing(t *testing.T) {
	for _, job := range []Job{
		{When: strings.Fields("random 2:4 random * MON"), Command: "a", ID: "a"},
		{When: []string{"@daily"}, Command: "a   b", Comment: []string{"# odd ", ""}, ID: "7"},
		{When: strings.Fields("* * * * *"), Command: "X=1 run", Disabled: true},
	} {
		tab := parse("")
		first := tab.Set(job)
		if second := parse(tab.String()).Set(job); first != added || second != alreadyPresent {
			t.Errorf("%+v was %s, then %s:\n%s", job, first, second, tab)
		}
	}
}

func TestRefusesAJobThatWouldBreakItsLine(t *testing.T) {
	for _, job := range []Job{
		{When: []string{"daily"}, Command: "a"},
		{When: []string{"@daily"}, Command: "a\n* * * * * b"},
		{When: []string{"1 2", "*", "*", "*", "*"}, Command: "a"},
	} {
		if job.Check() == nil {
			t.Errorf("%+v was accepted", job)
		}
	}
}
