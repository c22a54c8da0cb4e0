# frozen_string_literal: true

require_relative "support/canary"
require_relative "support/counts"
require_relative "support/project"
require_relative "support/suite"
require_relative "support/watcher"

module XRepoTest
  # Runs one answer against the method as it stands in the repository.
  class Judge
    CPU_TIMES = Process.method(:times)
    READ = IO.method(:binread)

    def initialize(channel, request)
      @channel = channel
      @request = request
      @suite = Suite.new(request)
    end

    def run
      $stdout.sync = true
      @channel.report(served: true) if Project.rspec_loaded?
      check_syntax
      observe
      Suite.at_very_end { |ending| finish(ending) }
      Project.load_what_bundler_would
      Project.load_what_gemspecs_would
      @suite.configure
      canary = Canary.new
      @suite.load_answer
      count_assertions
      tally = @suite.run
      conclude(tally, canary) if tally && Suite.in_charge?
      exit(false) unless tally&.failed&.zero?
    end

    private

    def check_syntax
      RubyVM::InstructionSequence.compile_file(@request["spec"])
    rescue SyntaxError, StandardError, SystemStackError => e
      @channel.report(syntax_error: true)
      warn e.message
      exit!(false)
    end

    def observe
      @watcher = Watcher.new(@channel, @request)
      focal = @watcher.focal
      @counts = Counts.new(focal)
      focal.when_compiled { |method, evaluated| compiled(method, evaluated) }
      Project.on_load do |path, status|
        next unless focal.same_file?(status)

        @loading = @counts.before_load(path)
        :from_source
      end
      Watcher.follow_new_processes
    end

    def compiled(method, evaluated)
      @counts.compiled
      usual, @loading = @loading && !evaluated, false
      return unless method

      usual ? @watcher.watch(method) : @watcher.watch_apart(method, evaluated)
    end

    # Every `expect` and `should` passes through one method. With another library, there is no telling.
    def count_assertions
      return unless defined?(RSpec::Expectations::ExpectationHelper.with_matcher)
      return if RSpec::Matchers.last_matcher || defined?(::Minitest) || defined?(::Mocha) || defined?(::Test::Unit)

      @channel.report(assertions: 0)
      @asserting = TracePoint.new(:call) do |trace|
        trace.disable
        @channel.report(assertions: 1)
      end
      @asserting.enable(target: RSpec::Expectations::ExpectationHelper.method(:with_matcher))
    rescue ArgumentError
      @channel.report(assertions: 1)
    end

    def conclude(tally, canary)
      @asserting&.disable
      complaint = @watcher.aside { canary.complaint(@suite.examples) } if tally.failed.zero?
      @channel.report(tally: tally.to_a, **{ tampered: complaint }.compact)
    end

    def finish(ending)
      @watcher.report_lines
      counts = @counts.by_line
      @channel.report(executable: counts.keys, steps: counts.values.sum, **usage)
      # Taking the interpreter down in order would only cost time.
      exit!(ending.status) if SystemExit === ending
    end

    # A process that the test started may have read the file without our knowing.
    def usage
      times = CPU_TIMES.call
      { cpu_ms: (1000 * (times.utime + times.stime)).ceil, had_children: (times.cutime + times.cstime).positive?,
        peak_kib: READ.call("/proc/self/status")[/^VmPeak:\s*(\d+)/, 1].to_i,
        differs: $LOADED_FEATURES.any? { |path| path.end_with?("/rspec/support/differ.rb") } }
    rescue SystemCallError
      {}
    end
  end
end
