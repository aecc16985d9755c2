package geo

import (
	cmd "example.org/broker/internal/command"
	"example.org/broker/keyspace"
)

const (
	grows    = cmd.Write | cmd.DenyOOM
	reads    = cmd.RO | cmd.Access
	replaces = cmd.OW | cmd.Update

	unitSyntax   = "<M | KM | FT | MI>"
	pickSyntax   = " [ASC | DESC] [COUNT count [ANY]]"
	extrasSyntax = " [WITHCOORD] [WITHDIST] [WITHHASH]"
	radiusSyntax = "radius " + unitSyntax + pickSyntax + extrasSyntax
	storeSyntax  = " [STORE key | STOREDIST key]"
	searchSyntax = "<FROMMEMBER member | FROMLONLAT longitude latitude> " +
		"<BYRADIUS radius " + unitSyntax + " | BYBOX width height " + unitSyntax + ">" + pickSyntax
)

// radiusKeys declares a source, and destinations among the options that start at the given word.
func radiusKeys(options int) []cmd.KeySpec {
	specs := cmd.Key(reads)
	for _, keyword := range []string{"STORE", "STOREDIST"} {
		// An option may be repeated, and the last one counts: access rules must see them all.
		search := func(words [][]byte) (keys [][]byte) {
			for i := options; i+1 < len(words); i++ {
				if cmd.Is(words[i], keyword) {
					keys = append(keys, words[i+1])
				}
			}
			return keys
		}
		specs = append(specs, cmd.KeySpec{Flags: replaces, First: options, Keyword: keyword, Search: search})
	}
	return specs
}

var plainMembers, placedMembers = cmd.Members{First: 2, Step: 1}, cmd.Members{First: 4, Step: 3}

// Commands are the geo commands.
var Commands = keyspace.Family{Group: "geo", Category: "geo", Commands: []keyspace.Command{
	{
		Name: "geoadd", Syntax: "key [NX | XX] [CH] longitude latitude member [longitude latitude member ...]", Summary: "Adds places to a sorted set, or moves them.",
		Arity: -5, Flags: grows, Keys: cmd.Key(cmd.RW | cmd.Update), Members: placedMembers, Run: geoadd,
	},
	{
		Name: "geopos", Syntax: "key [member ...]", Summary: "Reads the longitudes and latitudes of places.",
		Arity: -2, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Members: plainMembers, Run: geopos,
	},
	{
		Name: "geohash", Syntax: "key [member ...]", Summary: "Reads the positions of places as standard geohashes.",
		Arity: -2, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Members: plainMembers, Run: geohash,
	},
	{
		Name: "geodist", Syntax: "key member1 member2 [M | KM | FT | MI]", Summary: "Measures the distance between two places.",
		Arity: -4, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Members: plainMembers, Run: geodist,
	},
	{
		Name: "geosearch", Syntax: "key " + searchSyntax + extrasSyntax, Summary: "Finds the places in a circle or a box.",
		Arity: -7, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: searchReadOnly.search,
	},
	{
		Name: "geosearchstore", Syntax: "destination source " + searchSyntax + " [STOREDIST]", Summary: "Stores what GEOSEARCH finds as a sorted set.",
		Arity: -8, Flags: grows, Keys: cmd.KeyPair(replaces, reads), Run: searchStoring.search,
	},
	{
		Name: "georadius", Syntax: "key longitude latitude " + radiusSyntax + storeSyntax, Summary: "Finds or stores the places around a position.",
		Arity: -6, Flags: grows, Keys: radiusKeys(6), Run: radiusStoring.aroundPoint,
	},
	{
		Name: "georadius_ro", Syntax: "key longitude latitude " + radiusSyntax, Summary: "GEORADIUS that cannot store.",
		Arity: -6, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: radiusReadOnly.aroundPoint,
	},
	{
		Name: "georadiusbymember", Syntax: "key member " + radiusSyntax + storeSyntax, Summary: "Finds or stores the places around another.",
		Arity: -5, Flags: grows, Keys: radiusKeys(5), Run: radiusStoring.aroundMember,
	},
	{
		Name: "georadiusbymember_ro", Syntax: "key member " + radiusSyntax, Summary: "GEORADIUSBYMEMBER that cannot store.",
		Arity: -5, Flags: cmd.ReadOnly, Keys: cmd.Key(reads), Run: radiusReadOnly.aroundMember,
	},
}}
