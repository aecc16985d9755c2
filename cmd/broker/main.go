// Command broker is a durable message broker that speaks the Redis protocol.
package main

import (
	"os"

	"example.org/broker/internal/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
