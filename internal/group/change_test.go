package group

import (
	"testing"

	"example.org/broker/storage/raftlog"
)

func TestAMemberDoesNotTakeItsOwnPlace(t *testing.T) {
	newcomer := raftlog.Member{Name: "b", ID: 2, Learner: true}
	if after, err := (change{Remove: newcomer.ID, Add: newcomer}).result(raftlog.Members{{Name: "a", ID: 1}, newcomer}); err == nil {
		t.Fatalf("a repeated GROUP REPLACE gives %v", after)
	}
}
