from contextlib import suppress

from redis import Redis, WatchError

from harness import URL, crash, expect


def tour() -> None:
    client = Redis.from_url(URL)
    resp3 = Redis.from_url(URL, protocol=3)

    with client.pipeline() as transaction:
        transaction.hset("user", "name", "Ada")
        transaction.zadd("scores", {"Ada": 1.5})
        transaction.rpush("jobs", "a", "b")
        expect(transaction.execute(), [1, 1, 2])
    expect(client.zrange("scores", 0, -1, withscores=True), [(b"Ada", 1.5)])
    expect(resp3.zrange("scores", 0, -1, withscores=True), [[b"Ada", 1.5]])
    expect(client.blpop(["jobs"]), (b"jobs", b"a"))

    increment = client.register_script("return redis.call('INCRBY', KEYS[1], ARGV[1])")
    expect(increment(["count"], [2]), 2)

    with client.pipeline() as transaction:
        transaction.watch("count")
        client.incr("count")
        transaction.multi()
        transaction.delete("count")
        with suppress(WatchError):
            transaction.execute()
        expect(client.get("count"), b"3")

    with client.pubsub() as news:
        news.subscribe("news")
        messages = news.listen()
        expect(next(messages)["type"], "subscribe")
        expect(client.publish("news", "hello"), 1)
        expect(next(messages)["data"], b"hello")

    client.xgroup_create("events", "mailers", mkstream=True)
    events = [[b"events", [(client.xadd("events", {"to": "Ada"}), {b"to": b"Ada"})]]]
    expect(client.xreadgroup("mailers", "a", {"events": ">"}), events)

    with client.lock("lock"):
        crash()
        expect(resp3.lock("lock").acquire(blocking=False), False)
    expect(resp3.lock("lock").acquire(blocking=False), True)

    expect(resp3.hgetall("user"), {b"name": b"Ada"})
    expect(client.lrange("jobs", 0, -1), [b"b"])
    expect(increment(["count"], [2]), 5)
    expect(client.xreadgroup("mailers", "a", {"events": "0"}), events)
