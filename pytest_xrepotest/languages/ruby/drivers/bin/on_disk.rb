# frozen_string_literal: true

# Runs one answer against the mutant that stands in the repository, and writes its outcome.
#
#   ruby --disable-gems on_disk.rb PROJECT REPORT
require_relative "support/project"
require_relative "support/suite"

module XRepoTest
  def self.on_disk(project, report)
    write = File.open(report, "a").method(:syswrite)
    conclude = proc do |outcome|
      next unless Suite.in_charge?

      write.call(%({"outcome": "#{outcome}"}\n))
      exit!(true)
    end
    suite = Suite.new
    Suite.at_very_end { |ending| conclude.call(suite.outcome_at(ending)) }
    Project.enter(project)
    suite.configure
    suite.load_answer
    suite.run_until_failure(&conclude)
  end
end

XRepoTest.on_disk(*ARGV.slice!(0..))
