package cli_test

import (
	"testing"

	"example.org/broker/internal/brokertest"
	"example.org/broker/internal/exit"
)

// The service's unit restarts the broker after any other exit code.
func TestABadUserIsABadSetting(t *testing.T) {
	t.Parallel()
	for want, flags := range map[string][]string{
		"no known rule": {"--user", "ann", "on", "secret"},
		"not in both":   {"--user", "ann", "on", "--aclfile", "users.acl"},
	} {
		port := brokertest.PortOf(brokertest.ReservedAddr(t))
		cmd := brokertest.Command(t, append(flags, "--dir", t.TempDir(), "--port", port, "--http-port", "0")...)
		output, _ := cmd.CombinedOutput()
		if expectText(t, string(output), want); cmd.ProcessState.ExitCode() != exit.Usage {
			t.Errorf("%q ends with %v", flags, cmd.ProcessState)
		}
	}
}
