package policy_test

import (
	"testing"

	"example.org/broker/internal/brokertest"
)

func TestTranscripts(t *testing.T) { brokertest.Transcripts(t, "testdata") }
