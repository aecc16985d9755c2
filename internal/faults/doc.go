// Package faults has the tests that try to disprove durability: the whole engine, on the real Badger, under
// power cuts, failing calls and damaged files.
//
//	POWER_CUTS    how many cuts TestPowerCuts makes (default 120)
//	DAMAGED_DIRS  how many directories TestDamage harms (default 40)
//	FAULT_SEED    the first seed of either (default 1)
//
// A seed fixes the commands and the faults. The store's goroutines take turns as they like, so the call that a
// fault hits can differ between runs; a failure therefore keeps the directory that shows it.
package faults
