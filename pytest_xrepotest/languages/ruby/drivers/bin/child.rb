# frozen_string_literal: true

# Through RUBYOPT, every Ruby process that a test starts loads this first.
require_relative "support/channel"
require_relative "support/escapes"
require_relative "support/watcher"

module XRepoTest
  def self.watch_clean_run(channel)
    script = File.exist?($PROGRAM_NAME) ? File.realpath($PROGRAM_NAME) : $PROGRAM_NAME
    watcher = Watcher.new(channel, channel.request, entry: script, at_once: true)
    watcher.focal.loaded&.then { |method| watcher.watch_apart(method, nil) }
    watcher.focal.when_compiled { |method, evaluated| watcher.watch_apart(method, evaluated) if method }
  end

  def self.watch_trial(channel)
    focal = Focal.new(channel.request)
    escapes = Escapes.new(focal, channel.request["text"]) { |kind| channel.report(raised: kind.unpack1("H*")) }
    focal.loaded&.then { |method| escapes.watch(method) }
    focal.when_compiled { |method| escapes.watch(method) if method }
    at_exit { channel.report(raised: "SystemStackError".unpack1("H*")) if escapes.overflowed? }
    Tracers.keep_out { |path, line| escapes.inside?(path, line) }
  end

  begin
    channel = Channel.new
    channel.request["job"] == "trials" ? watch_trial(channel) : watch_clean_run(channel)
  rescue SystemCallError, IOError, KeyError
    # The test has hidden the files or the channel from this process, which must run all the same.
  end
  private_constant(*constants)
end
