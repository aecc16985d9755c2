package conformance

import (
	"fmt"

	"example.org/broker/internal/brokertest"
)

func journalFlushes(s *scribe) {
	s.run("SET before 1; FLUSHALL; FUNCTION FLUSH; SET after 2")
	s.do("FUNCTION", "LOAD", library("after", "journalled"))
}

// journalEveryCommand has each command leave a trace that no later one covers.
func journalEveryCommand(s *scribe) {
	for _, script := range []string{
		stringWrites, bitWrites, keyWrites, listWrites, hashWrites, setWrites, sortedSetWrites, streamWrites, groupWrites, storedFormWrites,
	} {
		s.run(script)
	}
	s.do("SET", "j:long", padded(0, 100_000))
	s.do("PFADD", "j:hll:grown", numbered("", 3000))
	journalExpiry(s)
	journalTransfers(s)
	journalScripts(s)
}

const stringWrites = `
	SET j:set a; SET j:set b XX GET; SET j:set:nx a NX EX $seconds; SET j:set:nx b KEEPTTL; SET j:set:if a PX $millis
	SET j:set:if b IFEQ a EXAT $unix; SETNX j:setnx a; SETEX j:setex $seconds a; PSETEX j:psetex $millis a
	SET j:getset a EX $seconds; GETSET j:getset b; MSET j:mset:1 a j:mset:2 b; MSETNX j:msetnx:1 a j:msetnx:2 b
	MSETEX 2 j:msetex:1 a j:msetex:2 b NX PX $millis; SET j:getex a; GETEX j:getex EX $seconds
	SET j:getex:persist a EX $seconds; GETEX j:getex:persist PERSIST; SET j:getdel a; GETDEL j:getdel
	SET j:delex a; DELEX j:delex IFNE b; SETRANGE j:setrange 3 abc; APPEND j:append a; APPEND j:append b
	INCR j:incr; DECR j:decr; INCRBY j:incrby 70; DECRBY j:decrby 80; INCRBYFLOAT j:float 0.1; INCRBYFLOAT j:float 2e-1
	INCREX j:increx BYINT 50 UBOUND 9 SATURATE EX $seconds; INCREX j:increx:float BYFLOAT 1.25 PX $millis ENX
	CL.THROTTLE j:throttle 98 1 31536000 90`

const bitWrites = `
	SETBIT j:setbit 21 1; BITFIELD j:bitfield SET u8 0 250 OVERFLOW SAT INCRBY u8 0 10 OVERFLOW WRAP INCRBY i5 #3 20
	MSET j:bits:1 abcd j:bits:2 xyz; BITOP NOT j:not j:bits:1
	BITOP AND j:and j:bits:1 j:bits:2; BITOP OR j:or j:bits:1 j:bits:2; BITOP XOR j:xor j:bits:1 j:bits:2
	BITOP DIFF j:diff j:bits:1 j:bits:2; BITOP DIFF1 j:diff1 j:bits:1 j:bits:2
	BITOP ANDOR j:andor j:bits:1 j:bits:2; BITOP ONE j:one j:bits:1 j:bits:2 j:not
	PFADD j:pfadd x y z; PFCOUNT j:pfadd; PFMERGE j:pfmerge j:pfadd hll:sparse; PFMERGE j:pfmerge:dense j:pfadd hll:dense
	BF.RESERVE j:bf.reserve 0.02 30 EXPANSION 4; BF.ADD j:bf.add a; BF.MADD j:bf.madd a b
	BF.INSERT j:bf.insert CAPACITY 2 ERROR 0.05 ITEMS a b c d e`

const keyWrites = `
	MSET j:del a j:unlink a j:rename a j:renamenx b j:move c j:expire a j:pexpire a j:expireat a j:pexpireat a j:past a
	DEL j:del; UNLINK j:unlink; RENAME j:rename j:renamed; RENAMENX j:renamenx j:renamednx; MOVE j:move 4
	COPY list:segments j:copy DB 4; COPY groups:small j:copy; COPY hash:deadlines:listed j:copy:hash REPLACE
	EXPIRE j:expire $seconds NX; PEXPIRE j:pexpire $millis LT; EXPIREAT j:expireat $unix; PEXPIREAT j:pexpireat $future
	EXPIREAT j:past 1; SET j:persist a EX $seconds; PERSIST j:persist; SWAPDB 1 2; SELECT 3; FLUSHDB; SET j:after 1; SELECT 0
	RPUSH j:sort 3 1 2; MSET j:w1 9 j:w2 8 j:w3 7; SORT j:sort BY j:w* GET # GET j:w* STORE j:sorted
	SORT set:table ALPHA DESC LIMIT 2 5 STORE j:sorted:set; SORT set:table BY nosort LIMIT 0 5 STORE j:sorted:not`

const listWrites = `
	RPUSH j:push a b; LPUSH j:push c d; LPUSHX j:push e; RPUSHX j:push f
	LSET j:push -2 set; LINSERT j:push BEFORE a before; LINSERT j:push AFTER a after
	RPUSH j:pop a b c d e f g h i j k l m n; LPOP j:pop; RPOP j:pop 2; BLPOP j:none j:pop 0; BRPOP j:pop 0
	LMPOP 2 j:none j:pop LEFT COUNT 2; BLMPOP 0 1 j:pop RIGHT COUNT 3
	RPUSH j:from a b c d e f; LMOVE j:from j:to LEFT RIGHT; BLMOVE j:from j:to RIGHT RIGHT 0
	RPOPLPUSH j:from j:to; BRPOPLPUSH j:from j:to 0
	RPUSH j:lrem a b a c a; LREM j:lrem -2 a; RPUSH j:ltrim a b c d e; LTRIM j:ltrim 1 -3`

const hashWrites = `
	HSET j:hash a 1 b 2 c 3 d 4; HMSET j:hash e 5; HSETNX j:hash f 6; HINCRBY j:hash a 10; HINCRBYFLOAT j:hash b 0.1
	HDEL j:hash c; HGETDEL j:hash FIELDS 1 d
	HSET j:fields a 1 b 2 c 3 d 4 e 5 f 6 past 7; HSETEX j:fields FNX EX $seconds FIELDS 2 g 7 h 8
	HSETEX j:fields KEEPTTL FIELDS 1 g 9; HGETEX j:fields PX $millis FIELDS 1 a; HPERSIST j:fields FIELDS 1 h
	HEXPIRE j:fields $seconds NX FIELDS 2 a b; HPEXPIRE j:fields $millis FIELDS 1 c
	HEXPIREAT j:fields $unix FIELDS 1 d; HPEXPIREAT j:fields $future FIELDS 1 e; HEXPIREAT j:fields 1 FIELDS 1 past`

const setWrites = `
	SADD j:s1 a b c d e; SADD j:s2 c d x; SREM j:s1 a; SMOVE j:s1 j:s2 b; SADD j:spop a b c d e f; SPOP j:spop; SPOP j:spop 2
	SINTERSTORE j:sinter j:s1 j:s2; SUNIONSTORE j:sunion j:s1 j:s2; SDIFFSTORE j:sdiff j:s1 j:s2`

const sortedSetWrites = `
	ZADD j:z 1 a 2 b 3 c 4 d; ZADD j:z GT CH 0 a 5 b; ZADD j:z XX INCR 0.1 c; ZINCRBY j:z 0.2 c; ZREM j:z d
	ZADD j:zrem 1 a 2 b 3 c 4 d 5 e; ZREMRANGEBYRANK j:zrem 0 1; ZREMRANGEBYSCORE j:zrem (4 inf
	ZADD j:zlex 0 a 0 b 0 c 0 d; ZREMRANGEBYLEX j:zlex (a [c
	ZADD j:zpop 1 a 2 b 3 c 4 d 5 e 6 f 7 g 8 h 9 i 10 j 11 k; ZPOPMIN j:zpop; ZPOPMAX j:zpop 2; BZPOPMIN j:zpop 0
	BZPOPMAX j:none j:zpop 0; ZMPOP 1 j:zpop MIN COUNT 2; BZMPOP 0 1 j:zpop MAX
	ZRANGESTORE j:zrange zset:indexed 10 (2 BYSCORE REV LIMIT 1 4
	ZUNIONSTORE j:zunion 2 j:z j:zrem WEIGHTS 0.3 2; ZINTERSTORE j:zinter 2 j:z j:s1 AGGREGATE MAX; ZDIFFSTORE j:zdiff 2 j:z j:zrem
	GEOADD j:geo NX 13.361389 38.115556 palermo 15.087269 37.502669 catania 2.35 48.85 paris
	GEOSEARCHSTORE j:geosearch j:geo FROMLONLAT 15 37 BYBOX 400 400 km ASC COUNT 1
	GEORADIUS j:geo 15 37 200 km STORE j:georadius; GEORADIUSBYMEMBER j:geo palermo 100 km STORE j:geomember`

const streamWrites = `
	XADD j:x 1-1 a 1; XADD j:x 1-* b 2; XADD j:x NOMKSTREAM 2 c 3; XADD j:x 3 d 4; XADD j:x 4 e 5; XADD j:x MAXLEN 5 * f 6
	XDEL j:x 2; XDELEX j:x IDS 1 3; XADD j:xsetid 1 a 1; XSETID j:xsetid 9-9 ENTRIESADDED 20 MAXDELETEDID 0-5
	XCFGSET j:xsetid IDMP-DURATION 77 IDMP-MAXSIZE 88; COPY stream:segments j:xtrim; XTRIM j:xtrim MAXLEN ~ 300
	XADD j:xtrim MINID ~ 250 LIMIT 100 401 f v; COPY stream:small j:xtrim:exact; XTRIM j:xtrim:exact MINID 2
	XADD stream:idmp IDMP producer journalled * f 3; XADD stream:idmp IDMPAUTO auto * f journalled
	XIDMPRECORD stream:idmp third recorded $future-0`

const groupWrites = `
	COPY groups:small j:g; XGROUP CREATE j:g new 5; XGROUP CREATE j:g:made g $ MKSTREAM; XGROUP DESTROY j:g unread
	XGROUP SETID j:g new 12 ENTRIESREAD 11; XGROUP CREATECONSUMER j:g new quiet; XGROUP DELCONSUMER j:g g cy
	XREADGROUP GROUP new ann COUNT 2 NOACK STREAMS j:g >; XREADGROUP GROUP new bob COUNT 12 BLOCK 0 STREAMS j:g >
	XREADGROUP GROUP new bob COUNT 1 STREAMS j:g 0; XACK j:g new 16; XACKDEL j:g new DELREF IDS 1 17; XACKDEL j:g new ACKED IDS 1 18
	XNACK j:g new FAIL IDS 1 19; XNACK j:g new SILENT IDS 1 30 RETRYCOUNT 4 FORCE; XDELEX j:g DELREF IDS 1 11
	XCLAIM j:g new cy 0 20 IDLE 5000 RETRYCOUNT 3 LASTID 27; XCLAIM j:g new cy 0 21 JUSTID; XAUTOCLAIM j:g new dee 0 22 COUNT 2
	XAUTOCLAIM j:g g dee 0 3 COUNT 1; XREADGROUP GROUP g eve COUNT 2 CLAIM 3600000 STREAMS j:g >; XTRIM j:g MINID 2 DELREF`

// storedFormWrites change values that come from the checkpoint, and use the indexes that no read shows.
const storedFormWrites = `
	SETRANGE string:200000 65530 across-two-parts; APPEND string:1024 grown; SETBIT string:holes 100000000 1
	LSET list:branches 150 set; LPOP list:segments 60; RPUSH list:segments last; BF.ADD bloom:layers 599
	HSET hash:table f7 changed new 1; HDEL hash:listed f9; HPERSIST hash:deadlines:table FIELDS 1 f3
	SREM set:page-groups 77; SPOP set:table 3; ZINCRBY zset:segments 100 a-longer-member-5
	XADD stream:segments 500 f last; XREADGROUP GROUP g cy COUNT 5 CLAIM 3600000 STREAMS groups:large >`

// journalExpiry has keys and fields expire, and others outlive a deadline that has long passed when it is replayed.
func journalExpiry(s *scribe) {
	s.together(parseScript(`SET j:outlives a PX 50; APPEND j:outlives b; PERSIST j:outlives
		HSETEX j:outlives:field PX 50 FIELDS 1 a 1; HINCRBY j:outlives:field a 1; HPERSIST j:outlives:field FIELDS 1 a
		SET j:expired a PX 1; HSET j:expired:field a 1 b 2; HPEXPIRE j:expired:field 1 FIELDS 1 a`))
	s.await("EXISTS", "j:expired")
	s.await("HEXISTS", "j:expired:field", "a")
	s.run("APPEND j:expired anew; HINCRBY j:expired:field a 5")
}

func journalTransfers(s *scribe) {
	for _, key := range []string{"string:1025", "list:small", "hash:deadlines:packed", "set:integers:packed", "zset:packed", "groups:small", "bloom:packed"} {
		s.do("RESTORE", "j:restored:"+key, 9_000_000_000_000, s.do("DUMP", key).Text)
	}
	for piece := s.do("BF.SCANDUMP", "bloom:layers", 0).Strings(); piece[0] != "0"; piece = s.do("BF.SCANDUMP", "bloom:layers", piece[0]).Strings() {
		s.do("BF.LOADCHUNK", "j:bf.loadchunk", piece)
	}
	s.run(fmt.Sprintf("SET j:migrated a; MIGRATE %s %s j:migrated 0 60000", brokertest.Host, startBroker(s.t).Port()))
}

func journalScripts(s *scribe) {
	s.do("EVAL", "redis.call('SET', KEYS[1], redis.call('TIME')[2]) redis.call('SELECT', 5) redis.call('RPUSH', KEYS[1], 'a')", 1, "j:eval")
	s.do("FUNCTION", "LOAD", library("restored", "journalled"))
	dump := s.do("FUNCTION", "DUMP").Text
	s.run("FUNCTION DELETE restored")
	s.do("FUNCTION", "RESTORE", dump, "REPLACE")
	s.do("FUNCTION", "LOAD", "REPLACE", library("replaced", "journalled"))
	s.do("FUNCTION", "LOAD", library("loaded", "journalled"))
	s.run("FUNCTION DELETE deleted")
}
