// Package brokertest tests the broker from the outside: [Start] runs it as a real process, [Client] talks
// to it without blurring reply types, and [Transcripts] checks it against text files of commands and replies.
//
// # Environment
//
//	BROKER_TEST_SERVER  a redis-server that Start runs in place of the broker, to check a test against Redis
//	BROKER_TEST_REDIS   the redis-server that StartRedis runs (default: the one in PATH)
//	BROKER_TEST_UPDATE  if set, Transcripts writes in every reply that is missing or does not match
//	CI                  if "true", a test that lacks redis-server, or anything else, fails instead of being skipped
//
// # Transcripts
//
// A transcript is a file of cases. The name of a case states a promise, and its lines prove it:
//
//	# A comment takes a whole line.
//	== a push wakes a waiter
//	worker: BLPOP jobs 0 => blocks
//	RPUSH jobs a => 1
//	worker: => ["jobs" "a"]
//
// A file shares one server. Each case starts with no keys, no connections and the server's first settings,
// and fails if it leaves a reply or a message unread.
//
// A line that starts with "name: " uses the connection of that name, which is opened on first use and speaks
// RESP2 until it sends HELLO 3. Other lines share an unnamed connection.
//
//	COMMAND => REPLY         send, and expect this reply
//	COMMAND => blocks        send, and wait until the server counts one more blocked client
//	COMMAND => later         send, and go on at once
//	=> REPLY                 expect the next reply or message
//	=> closed                expect the server to have closed the connection
//	COMMAND                  send; only for update mode, which appends the reply
//	!raw "BYTES" => ...      send these bytes as they are
//	!until COMMAND => REPLY  repeat the command until it gets this reply
//	!hangup                  close the connection, and wait until the server has noticed
//	!sleep 20ms              let at least this much time pass; never a way to order events
//	!restart kill            kill -9 and start again, which recovers from the journal
//	!restart stop            stop cleanly and start again, which loads a checkpoint
//	!differs REASON          the broker differs from Redis on purpose, so Redis skips this case
//	!flags --name value      before the first case: flags for this file's server
//
// An argument is a bare word, a string in double quotes with Go's escapes ("a b\x00\r\n"), a repeated string
// ("ab"*1000), or a variable ($id).
//
// # Replies
//
//	+OK  +"two words"  simple string       nil        null bulk string
//	-ERR some text     error               nil-array  null array
//	-"ERR some text"   error, nested       null       RESP3 null
//	42  -1             integer             ,1.5       double
//	"text"  "ab"*1000  bulk string         true       boolean
//	[1 "a"]            array               (123       big number
//	{"a" 1 "b" 2}      map                 ="txt:a"   verbatim string
//	~["a" "b"]         set, in any order   >["a" 1]   push
//
// An expected reply may hold wildcards, at any depth:
//
//	<any>           any reply
//	<int>           any integer
//	90..100         an integer in this range, ends included
//	<id>            a bulk string that is a stream ID
//	/^ERR .* key/   a string or error that this regular expression finds a match in
//	[1 2 ...]       an aggregate that starts so
//	unordered[1 2]  an array of these elements in any order
//	$id=<id>        what follows the sign, and the variable is set to its text
//	$id             a reply with the variable's text
//
// To write a transcript, list the commands, let Redis fill in the replies, then read them and put wildcards
// where they vary. Update mode keeps every line that already matches.
//
//	BROKER_TEST_SERVER=redis-server BROKER_TEST_UPDATE=1 go test ./queue -run Transcripts
package brokertest
