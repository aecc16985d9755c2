// Package lua is an interpreter for Lua 5.1, made for short scripts that run very often and that
// nobody has vetted.
//
//	source ─▶ tokens ─▶ syntax tree ─▶ register code ─▶ State.Run
//	       lexer.go    parse*.go      generate*.go       vm.go
//
// Scripts come to depend on what the manual leaves open, such as the order of pairs, the length of a
// table with holes and the wording of errors, so all of that is as in the Lua that Redis embeds. A State
// bounds the depth of calls and the memory in use, and lets its host interrupt any script.
//
// Errors unwind as Go panics, which State.Run and State.Try turn back into values. The standard
// functions are in package library.
package lua
