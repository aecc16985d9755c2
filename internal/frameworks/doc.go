// Package frameworks tests the broker with real job frameworks and clients. It is a module of its own, so
// that they stay out of the broker's dependencies. The script named run installs them and runs the tests.
//
// The tests drive small programs, which find the server in REDIS_URL and take a role as their argument:
//
//	tour            use the main features, and exit with status 0 if every result is right
//	work            be a worker until killed; a numbered job reports "ran N"
//	produce FROM TO enqueue numbered jobs, every tenth for an hour later, and report "accepted N" for each
//	audit           wait until no job is ready to run, then report "held N" for each that is delayed or taken
//	feed            enqueue jobs until killed, each numbered with the Unix time in milliseconds, and report "accepted N"
//
// A report is a line on standard output. A client has only a tour, in which it reports "crash 1" and then
// reads a line from standard input: meanwhile the server is killed and started again.
//
// The programs that follow a group get SENTINELS, a list of HOST:PORT with commas; PASSWORD, which may be empty;
// and STREAM, the key of a stream that has the consumer group "workers".
package frameworks
