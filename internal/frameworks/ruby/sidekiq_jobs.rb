# frozen_string_literal: true

# The roles and reports are described in ../doc.go. Sidekiq finds the server in REDIS_URL by itself.
require "sidekiq"
require "sidekiq/api"

$stdout.sync = true

def report(word, number) = $stdout.write("#{word} #{number}\n")

# Sidekiq keeps no results, so the jobs store their own.
class Clock
  include Sidekiq::Worker

  def perform = Sidekiq.redis { |redis| redis.hset("results", jid, Time.now.to_f) }
end

class Flaky
  include Sidekiq::Worker
  sidekiq_retry_in { 1 }

  def perform
    Sidekiq.redis do |redis|
      attempt = redis.hincrby("attempts", jid, 1)
      raise "not yet" if attempt == 1

      redis.hset("results", jid, attempt)
    end
  end
end

class Numbered
  include Sidekiq::Worker

  def perform(number)
    report("ran", number)
    sleep 0.1
  end
end

module Roles
  module_function

  def work = exec("sidekiq", "--require", File.expand_path(__FILE__))

  def tour
    due = Time.now + 2
    batch = Sidekiq::Client.push_bulk("class" => Clock, "args" => [[]] * 20)
    delayed = Clock.perform_at(due)
    retried = Flaky.perform_async
    doomed = Flaky.set(retry: 0).perform_async

    expect(batch.count { |jid| result(jid).positive? }, 20)
    expect(result(delayed) >= due.to_f, true)
    expect(result(retried), 2)
    expect(await { Sidekiq::DeadSet.new.find_job(doomed) }["error_message"], "not yet")

    # A worker publishes its counts with each heartbeat.
    await { Sidekiq::Stats.new.then { |stats| [stats.processed, stats.failed] == [24, 2] } }
    expect(Sidekiq::ProcessSet.new.map { |process| process["concurrency"] }, [10])
  end

  def produce(from, to)
    (from...to).each do |number|
      (number % 10).zero? ? Numbered.perform_in(3600, number) : Numbered.perform_async(number)
      report("accepted", number)
    end
  end

  def audit
    await { Sidekiq::Queue.new.size.zero? }
    Sidekiq::ScheduledSet.new.each { |job| report("held", job.args.first) }
  end

  def result(jid) = await { Sidekiq.redis { |redis| redis.hget("results", jid) } }.to_f

  def await
    sleep 0.05 until (value = yield)
    value
  end

  def expect(got, want)
    raise "got #{got.inspect}, want #{want.inspect}" unless got == want
  end
end

Roles.public_send(ARGV.shift, *ARGV.map(&:to_i)) if $PROGRAM_NAME == __FILE__
