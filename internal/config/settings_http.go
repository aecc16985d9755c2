package config

import (
	"math"
	"net"
	"strings"
)

// HTTPPortOffset is how far above the RESP port the default HTTP port is.
const HTTPPortOffset = 2000

// HTTP holds the settings that begin with http-.
type HTTP struct {
	Port          AutoPort
	Hosts         HostNames
	MetricsQueues int64
}

var httpSettings = []Setting{
	{
		Name: "http-port", Default: "auto", Fixed: true,
		Help: "TCP `port` of the dashboard and of monitoring, with TLS if tls-port is set. 0 is none, and auto is port (or else tls-port) plus 2000, if that is free.",
		In:   func(c *Config) Value { return &c.HTTP.Port },
	},
	{
		Name: "http-hosts", Fixed: true, List: true,
		Help: "The host `names` under which that port is reached, as through a proxy. Addresses, localhost and the names in bind or the certificate need not be listed.",
		In:   func(c *Config) Value { return &c.HTTP.Hosts },
	},
	{
		Name: "http-metrics-queues", Default: "500",
		Help: "The `number` of lists and streams, and also of consumer groups, that /metrics names. The rest are only in its totals.",
		In:   func(c *Config) Value { return &number{&c.HTTP.MetricsQueues, 0, 20_000} },
	},
}

// AutoPort is a port that may be left for the server to choose.
type AutoPort struct {
	Number int64
	Auto   bool
}

func (v *AutoPort) String() string {
	if v.Auto {
		return "auto"
	}
	return (&number{field: &v.Number}).String()
}

// Set reads a number, or auto.
func (v *AutoPort) Set(s string) error {
	port := AutoPort{Auto: strings.EqualFold(s, "auto")}
	if !port.Auto && (&number{&port.Number, 0, math.MaxUint16}).Set(s) != nil {
		return invalid("argument must be auto, or a number between 0 and 65535")
	}
	*v = port
	return nil
}

// HostNames are names without a scheme or a port, in lower case.
type HostNames []string

func (v *HostNames) String() string { return strings.Join(*v, " ") }

// Set reads names separated by spaces.
func (v *HostNames) Set(s string) error {
	names := strings.Fields(strings.ToLower(s))
	for _, name := range names {
		if strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789.-_") != "" && net.ParseIP(name) == nil {
			return invalid("argument must be host names such as broker.example.org, separated by spaces, with no scheme, port or wildcard")
		}
	}
	*v = names
	return nil
}
