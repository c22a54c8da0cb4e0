# frozen_string_literal: true

# Runs one answer against the mutant that stands in the repository, and writes its fate.
#
#   ruby --disable-gems fate.rb PROJECT FATES ID
require_relative "support/project"
require_relative "support/suite"

module XRepoTest
  def self.fate(project, fates, id)
    write = File.open(fates, "a").method(:syswrite)
    conclude = proc do |fate|
      next unless Suite.in_charge?

      write.call("#{id} #{fate}\n")
      exit!(true)
    end
    suite = Suite.new
    Suite.at_very_end { |ending| conclude.call(suite.fate_at(ending)) }
    Project.enter(project)
    suite.configure
    suite.load_answer
    suite.run_until_failure(&conclude)
  end
end

XRepoTest.fate(*ARGV.slice!(0..))
