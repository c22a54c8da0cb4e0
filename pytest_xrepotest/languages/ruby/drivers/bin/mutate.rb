# frozen_string_literal: true

# Runs one answer against each mutant. The process goes as far as is common to all of them, which is up to
# the moment when the focal file loads, and forks there. Each child loads its own version from memory.
#
#   ruby --disable-gems mutate.rb PROJECT REPORT REPOSITORY EDITS TIMEOUT FOCAL_FILE FIRST_LINE COLUMN LAST_LINE
require_relative "support/edit"
require_relative "support/focal"
require_relative "support/project"
require_relative "support/scratch"
require_relative "support/suite"
require_relative "support/trial"

module XRepoTest
  class Mutation
    SAFE_TO_LOAD_EARLY = %r{/rspec(/matchers/built_in/\w+|/core/formatters/\w+|/core/profiler)?\.rb\z}
    FORK_AT_ONCE = "XREPOTEST_FORK_AT_ONCE"

    def initialize(arguments)
      @restart = [File.expand_path(__FILE__), *arguments]
      @home = Dir.pwd
      @environment = ENV.to_h
      @project, @report, repository, edits, timeout, *place = arguments
      @edits = Edit.read(edits)
      @timeout = Float(timeout)
      @focal = Focal.new(*place)
      @scratch = Scratch.new(repository)
      @suite = Suite.new
      @steps = 0
    end

    def run
      [$stdout, $stderr].each { |stream| stream.reopen(File::NULL, "w") }
      Suite.at_very_end { |ending| conclude(@suite.outcome_at(ending)) }
      Project.enter(@project, @focal) { |path| mutated_file(path) }
      branch if ENV.delete(FORK_AT_ONCE)
      @suite.configure
      @suite.load_answer
      branch
      @suite.run_until_failure { |outcome| conclude(outcome) }
    end

    private

    def mutated_file(path)
      branch
      file = RubyVM::InstructionSequence.compile(@edit.apply(@focal.source), path, @focal.path)
      method = @focal.find_in(file)
      count_steps(method) if method
      file
    end

    def count_steps(method)
      most = @limits.steps || Float::INFINITY
      TracePoint.new(:line, :call, :b_call) { conclude(:timeout) if (@steps += 1) > most }.enable(target: method)
    end

    # Returns in each child, and never in the parent.
    def branch
      return if @trial

      restart_and_fork_at_once if Thread.list.size > 1 || @scratch.used?
      @edit = Edit.new(nil, 0, 0, "")
      @limits = Trial::Limits.new(nil, nil, @timeout, nil)
      @features = $LOADED_FEATURES.dup
      return if start_child

      _, clean = @trial.result
      @limits = Trial::Limits.after(clean, @timeout) if clean
      warm_up(clean.features) if clean
      each_mutant_in_turn
    end

    def each_mutant_in_turn
      @features = nil
      report = File.open(@report, "a")
      @edits.each do |edit|
        @edit = edit
        @scratch.tidy
        return if start_child

        report.syswrite(%({"mutant": "#{edit.id}", "outcome": "#{@trial.result.first}"}\n))
      end
      exit!(true)
    end

    def start_child
      @trial = Trial.new(@limits)
      Suite.adopt if @trial.child?
      @trial.child?
    end

    # Children cannot share a thread or a scratch file, so each must make its own from the start.
    def restart_and_fork_at_once
      @scratch.tidy
      exec(@environment.merge(FORK_AT_ONCE => "1"), RbConfig.ruby, "--disable-gems", *@restart,
           chdir: @home, unsetenv_others: true)
    end

    # Does once what every child would: load the parts of RSpec that the clean run came to need.
    def warm_up(features)
      return if !@suite.configured? || @focal.in_rspec?

      %w[rspec/expectations rspec/mocks].each { |name| require name if features.any?(%r{/#{name}\.rb\z}) }
      return unless defined?(RSpec::Expectations::Configuration)

      features.grep(SAFE_TO_LOAD_EARLY).each { |feature| require feature }
      # Nobody reads a mutant's failure message, and comparing texts for it takes longer than the run.
      return if features.any?(%r{/rspec/support/differ\.rb\z})

      silent = Class.new { def diff(*) = "" }.new
      RSpec::Expectations.define_singleton_method(:differ) { silent }
    end

    def conclude(outcome)
      return unless @trial&.child? && Suite.in_charge?

      @trial.finish(outcome, (usage if @features))
    end

    def usage
      peak_kib = File.read("/proc/self/status")[/^VmPeak:\s*(\d+)/, 1].to_i
      features = ($LOADED_FEATURES - @features).grep(%r{/rspec[/.]}).first(300)
      cpu_seconds = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID)
      Trial::Usage.new(@steps, cpu_seconds, @trial.elapsed, peak_kib << 10, features)
    end
  end
end

XRepoTest::Mutation.new(ARGV.slice!(0..)).run
