# frozen_string_literal: true

# Through RUBYOPT, every Ruby process that a test starts loads this first.
require_relative "support/channel"
require_relative "support/watcher"

module XRepoTest
  begin
    channel = Channel.new
    script = File.exist?($PROGRAM_NAME) ? File.realpath($PROGRAM_NAME) : $PROGRAM_NAME
    watcher = Watcher.new(channel, channel.request, entry: script, at_once: true)
    watcher.focal.when_compiled { |method, evaluated| watcher.watch_apart(method, evaluated) if method }
  rescue SystemCallError, KeyError
    # The test has hidden the files or the channel from this process, which must run all the same.
  end
  private_constant(*constants)
end
