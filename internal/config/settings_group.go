package config

import (
	"fmt"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Group holds the settings of a member of a replicated group.
type Group struct {
	Node     string
	Peers    Peers
	Bind     string
	Secret   string
	TLS      bool
	Name     string
	Announce string

	ElectionTimeout int64 // in milliseconds
}

var groupSettings = []Setting{
	{
		Name: "node", Fixed: true,
		Help: "This node's `name` among the peers. Without it, the broker is a single node.",
		In:   func(c *Config) Value { return &checked{&c.Group.Node, CheckNodeName} },
	},
	{
		Name: "peers", Fixed: true, List: true,
		Help: "The `list` a=HOST:PORT,b=HOST:PORT,... of the addresses at which the nodes, this one too, reach each other.",
		In:   func(c *Config) Value { return &c.Group.Peers },
	},
	{
		Name: "peer-bind", Fixed: true,
		Help: "The `HOST:PORT` to listen on for peers, if it is not this node's address in peers.",
		In:   func(c *Config) Value { return &checked{&c.Group.Bind, CheckAddress} },
	},
	{
		Name: "peer-secret", Fixed: true, Secret: true,
		Help: "The `secret` by which the nodes know each other. It is required off loopback, and when clients need a password.",
		In:   func(c *Config) Value { return &optional{&c.Group.Secret} },
	},
	{
		Name: "peer-tls", Default: "no", Fixed: true,
		Help: "Whether the nodes speak TLS to each other, with tls-cert-file, tls-key-file and the authorities of tls-ca-cert-file: yes or `no`.",
		In:   func(c *Config) Value { return &boolean{&c.Group.TLS} },
	},
	{
		Name: "group-name", Default: "broker", Fixed: true,
		Help: "The `name` by which Sentinel clients ask for the leader.",
		In:   func(c *Config) Value { return &checked{&c.Group.Name, CheckNodeName} },
	},
	{
		Name: "announce", Fixed: true,
		Help: "The `HOST:PORT` at which clients reach this node, if it is not its host in peers with its port.",
		In:   func(c *Config) Value { return &checked{&c.Group.Announce, CheckAddress} },
	},
	{
		Name: "election-timeout", Default: "500", Fixed: true,
		Help: "The `milliseconds` of silence from the leader after which, at the earliest, a node calls an election. Raise it, up to 5000, where machines pause.",
		In:   func(c *Config) Value { return &number{&c.Group.ElectionTimeout, 500, 5000} },
	},
}

// checked is a text that is empty, or passes a check.
type checked struct {
	field *string
	check func(string) error
}

func (v *checked) String() string { return *v.field }

func (v *checked) Set(s string) error {
	if s != "" {
		if err := v.check(s); err != nil {
			return err
		}
	}
	*v.field = s
	return nil
}

var (
	nodeName = regexp.MustCompile(`^[\w.-]{1,64}$`)
	hostName = regexp.MustCompile(`^[\w.:%-]{1,253}$`)
)

// CheckNodeName refuses a name that would need quoting in INFO or in peers.
func CheckNodeName(name string) error {
	if !nodeName.MatchString(name) {
		return invalid(fmt.Sprintf("%.80q is not a name of up to 64 letters, digits, dots, dashes and underscores", name))
	}
	return nil
}

// CheckAddress refuses what is not HOST:PORT.
func CheckAddress(address string) error {
	host, port, _ := net.SplitHostPort(address)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || !hostName.MatchString(host) {
		return invalid(fmt.Sprintf("%.80q is not HOST:PORT", address))
	}
	return nil
}

// Peers has the address of each node, by name. It is never changed in place.
type Peers map[string]string

// Names returns the nodes' names in order.
func (v *Peers) Names() []string { return slices.Sorted(maps.Keys(*v)) }

func (v *Peers) String() string {
	var pairs []string
	for _, name := range v.Names() {
		pairs = append(pairs, name+"="+(*v)[name])
	}
	return strings.Join(pairs, ",")
}

// Set implements Value.
func (v *Peers) Set(s string) error {
	peers, taken := Peers{}, map[string]bool{}
	for pair := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		name, address, found := strings.Cut(pair, "=")
		if !found {
			return invalid(fmt.Sprintf("%.80q is not NAME=HOST:PORT", pair))
		}
		if err := CheckNodeName(name); err != nil {
			return err
		}
		if err := CheckAddress(address); err != nil {
			return err
		}
		if peers[name] != "" || taken[address] {
			return invalid(fmt.Sprintf("the name or the address of %q is given twice", pair))
		}
		peers[name], taken[address] = address, true
	}
	*v = peers
	return nil
}
