# frozen_string_literal: true

# Through RUBYOPT, every Ruby process that a test starts loads this first.
require_relative "support/watcher"

if (arguments = ENV.fetch(XRepoTest::Watcher::VARIABLE, nil))
  begin
    script = File.exist?($PROGRAM_NAME) ? File.realpath($PROGRAM_NAME) : $PROGRAM_NAME
    watcher = XRepoTest::Watcher.new(*arguments.split("\n"), entry: script)
    watcher.focal.when_compiled { |method, evaluated| watcher.watch_apart(method, evaluated) if method }
  rescue SystemCallError
    # The test has hidden the files from this process, which must run all the same.
  end
end
