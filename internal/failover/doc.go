// Package failover holds the fault test of replication. Each seed starts a group of real processes, has
// clients work on it through a schedule of faults, and checks that what they saw is linearizable and that
// all nodes end up with the same data.
//
//	FAILOVER_SEEDS=1-200 go test -timeout 30m ./internal/failover
//
// A seed fixes the faults and the clients' choices, but not their timing.
package failover
