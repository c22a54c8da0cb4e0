# frozen_string_literal: true

# XRepoTest's coverage step: line coverage on, the focal file loaded, the spec run, and every file's counts dumped.
require "coverage"
require "json"
Coverage.start(lines: true)

begin
  require File.expand_path(ENV.fetch("FOCAL_FILE"))
rescue ScriptError, StandardError => e
  # Some files cannot load ahead of their library. XRepoTest then loses the coverage; the run is timed anyway.
  warn e.message
end

require "rspec/core"
status = RSpec::Core::Runner.run(ARGV)
File.write("/tmp/coverage.json", JSON.generate(Coverage.result))
exit status
