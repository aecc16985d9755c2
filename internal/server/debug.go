package server

var debugCommands = family{Group: "server"}
