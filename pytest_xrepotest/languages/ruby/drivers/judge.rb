# frozen_string_literal: true

# Runs one answer. Each line of the report is written as soon as it is known, so that it outlives a crash.
#
#   ruby --disable-gems judge.rb PROJECT REPORT REPOSITORY FOCAL_FILE FIRST_LINE COLUMN LAST_LINE
require "coverage"
require_relative "support/focal"
require_relative "support/project"
require_relative "support/suite"

module XRepoTest
  # Sees whether the focal method is entered, and which of its lines run.
  class Observer
    PEEK = Coverage.method(:peek_result)
    FILE_BODY = /\A<(top \(required\)|main)>/

    def initialize(focal, repository, &on_entry)
      @focal = focal
      @repository = "#{File.realpath(repository)}/"
      @on_entry = on_entry
      @counts = Hash.new(0)
      Coverage.start(lines: true)
      # Whoever else measures coverage must neither fail on ours nor end it.
      %i[setup start resume suspend].each { |name| Coverage.define_singleton_method(name) { |*| nil } }
      Coverage.define_singleton_method(:result) { |*| PEEK.call }
    end

    def before_load(path)
      # Loading a file again starts its counts anew.
      collect
      @path = path
      @focal.when_compiled(path) { |method| @only_compiling ? throw(:compiled) : watch(method) }
    end

    # Each executable line's count.
    def lines
      compile_only unless @path
      collect
      @counts
    end

    private

    def watch(method)
      return unless method

      TracePoint.new(:call) do |trace|
        next unless tests_doing?(caller_locations)

        trace.disable
        @on_entry.call
      end.enable(target: method)
    end

    def tests_doing?(frames)
      # Where the code under test is RSpec's own, the runner calls it whatever the answer does.
      return false if @focal.in_rspec? && frames.none? { |frame| frame.path == Suite::PATH }

      frames.none? { |frame| incidental?(frame) }
    end

    # A library may call the method while it loads, and RSpec may while it describes a failure.
    def incidental?(frame)
      path = frame.absolute_path || ""
      loading = FILE_BODY.match?(frame.label) && path.start_with?(@repository) && path != Suite::PATH
      loading || (path.end_with?("/rspec/support/differ.rb") && !path.start_with?(@repository))
    end

    def collect
      counts = @path && PEEK.call.dig(@path, :lines)
      @focal.lines.each { |line| @counts[line] += counts[line - 1] if counts[line - 1] } if counts
    end

    def compile_only
      @only_compiling = true
      catch(:compiled) { Kernel.load(@focal.path) }
    rescue SyntaxError
      nil
    end
  end

  def self.judge(project, report_path, repository, *place)
    report = File.open(report_path, "a").method(:syswrite)
    $stdout.sync = true
    begin
      RubyVM::InstructionSequence.compile_file(Suite::PATH)
    rescue SyntaxError, StandardError, SystemStackError => e
      report.call("syntax-error\n")
      abort e.message
    end

    focal = Focal.new(*place)
    observer = Observer.new(focal, repository) { report.call("entered\n") }
    Suite.at_very_end do |ending|
      report.call("lines#{observer.lines.map { |line, count| " #{line}:#{count}" }.join}\n")
      # Taking the interpreter down in order would only cost time.
      exit!(ending.status) if SystemExit === ending
    end
    Project.enter(project, focal) { |path| observer.before_load(path) }

    suite = Suite.new
    suite.configure
    suite.load_answer
    tally = suite.run
    report.call("tally #{tally.to_a.join(" ")}\n") if tally && Suite.in_charge?
    exit(false) unless tally&.failed&.zero?
  end
end

XRepoTest.judge(*ARGV.slice!(0..))
