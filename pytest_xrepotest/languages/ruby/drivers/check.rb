# frozen_string_literal: true

# Finds out whether a project loads without any answer. It fails if the project is broken.
#
#   ruby --disable-gems check.rb PROJECT REQUIRED FOCAL_FILE FIRST_LINE COLUMN LAST_LINE
#
# REQUIRED lists what the answer requires. If the library's main file or the spec helper is there, it must load too.
# A star stands for the main file.
require_relative "support/focal"
require_relative "support/project"
require_relative "support/suite"

module XRepoTest
  OUTCOMES = %i[loads broken needs_more].freeze

  # A file that misses a constant may only need another file first, which is for the test to require.
  def self.attempt(files)
    child = fork do
      files.each { |file| require file }
      exit!(OUTCOMES.index(:loads))
    rescue ScriptError, StandardError, SystemExit => e
      warn e.full_message(highlight: false).lines.first(3).join
      exit!(OUTCOMES.index(NameError === e ? :needs_more : :broken))
    end
    OUTCOMES.fetch(Process.wait2(child).last.exitstatus || -1, :broken)
  end

  def self.check(project, required, *place)
    focal = Focal.new(*place)
    Project.enter(project, focal) do |path|
      # From here on, whether loading ends well is up to the code under test.
      focal.when_compiled(path) { |method| TracePoint.new(:call) { exit!(true) }.enable(target: method) if method }
    end
    suite = Suite.new
    suite.configure
    exit!(false) if suite.errors_outside_examples?

    usual = Project.settings[:entry_features] + (File.file?("spec/spec_helper.rb") ? ["spec_helper"] : [])
    demanded = required == "*" ? Project.settings[:entry_features] : usual & required.split
    exit!(false) if demanded.any? { |feature| attempt([feature]) == :broken }

    outcomes = [[], *usual.map { |feature| [feature] }].lazy.map { |first| attempt([*first, focal.path]) }
    exit!(outcomes.include?(:loads) || !outcomes.include?(:broken))
  end
end

$stdout.sync = true
XRepoTest.check(*ARGV.slice!(0..))
