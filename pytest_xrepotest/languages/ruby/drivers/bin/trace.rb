# frozen_string_literal: true

# Runs a project's specs under Bundler and RSpec's own runner, and writes which methods each example entered.
# Each file gets a process, as an answer does.
#
#   ruby trace.rb PROJECT REPORT REPOSITORY SPECS
#
# SPECS has a line for each file that may be run: its path, a tab, and the helper to load before it, if any.
require_relative "support/calls"

module XRepoTest
  module Trace
    PID = Process.method(:pid)

    # For each example, the lines of the spec file through which it came to be defined.
    ORIGINS = {}.compare_by_identity

    class Formatter
      EVENTS = %i[start example_group_started example_group_finished example_finished close].freeze

      def initialize(_output)
        @owner = PID.call
        @world = RSpec.world
        @records = []
        @entered = {}
      end

      def start(_notification)
        calls = Calls.new(Trace.repository, Trace.spec)
        own = Hash.new { |known, path| known[path] = Trace.source_file(path) }
        in_rspec = Hash.new { |known, path| known[path] = Calls::RSPEC.match?(path) }
        TracePoint.new(:call) do |trace|
          # RSpec's runner makes far too many calls to take a backtrace of each.
          next if !(path = own[trace.path]) || (Trace.depth.zero? && in_rspec[path])

          lines = (@entered[path] ||= {})
          lines[trace.lineno] ||= calls.by_test?(path, caller_locations)
        end.enable
      end

      # What a `before(:context)` hook enters goes to the group's first example.
      def example_group_started(notification) = (@entered = {} if notification.group.top_level?)

      def example_group_finished(_notification) = @entered = {}

      def example_finished(notification)
        entered, @entered = @entered, {}
        places = entered.map { |path, lines| "#{lines.select { |_, counts| counts }.keys.join(",")}:#{path}" }
        example = notification.example
        @records << [example.execution_result.status, ORIGINS.fetch(example, []).reverse.join(","), places]
      end

      def close(_notification)
        return unless PID.call == @owner

        @records.each do |status, lines, places|
          status = :failed if @world.non_example_failure
          Trace.report.call("#{[Trace.spec, status, lines, *places].join("\t")}\n")
        end
      end
    end

    class << self
      attr_reader :spec, :repository, :report
      # How many of the spec file's blocks and methods are running.
      attr_reader :depth

      def source_file(path)
        return if path.start_with?("<internal:", "(eval")

        path = @expand.call(path, @root)
        path if path.start_with?("#{@repository}/") && path != @spec
      end

      # Without a bundle that holds RSpec, there is only the load path to go by.
      def start(project)
        settings = Marshal.load(File.binread(File.join(project, "project")))
        ENV.update(settings[:environment].except("RUBYLIB"))
        Gem.clear_paths
        settings[:bundles_rspec] ? require("bundler/setup") : $LOAD_PATH.unshift(*settings[:load_path])
        # Only under this name does it look in its default folder.
        $PROGRAM_NAME = "rspec"
        $stdout.sync = true
        require "rspec/core"
      end

      def each_file(report, repository, specs)
        File.write(report, "")
        wanted = suite("#{report}.files")
        File.readlines(specs, chomp: true).each do |line|
          file, helper = line.split("\t")
          Process.wait(fork { run(report, repository, file, helper) }) if wanted.include?(File.expand_path(file))
        end
      end

      private

      # The files that the project's patterns select.
      def suite(listing)
        child = fork do
          RSpec::Core::ConfigurationOptions.new([]).configure(RSpec.configuration)
          File.write(listing, RSpec.configuration.files_to_run.map { |file| File.expand_path(file) }.join("\0"))
          exit!(!RSpec.world.wants_to_quit)
        end
        Process.wait2(child).last.success? ? File.read(listing).split("\0") : abort("RSpec cannot list the specs")
      end

      # A wrapper would add a frame, which RSpec would take for the place of an example without a block.
      def note_origins
        TracePoint.new(:call) do |trace|
          ORIGINS[trace.self] = caller_locations.select { |frame| frame.absolute_path == @spec }.map(&:lineno)
        end.enable(target: RSpec::Core::Example.instance_method(:initialize))
      end

      def count_depth
        @depth = 0
        steps = { call: 1, b_call: 1, return: -1, b_return: -1 }
        TracePoint.new(:script_compiled) do |compiled|
          code = compiled.instruction_sequence
          next if compiled.eval_script || code.absolute_path != @spec

          compiled.disable
          TracePoint.new(*steps.keys) { |trace| @depth += steps[trace.event] }.enable(target: code)
        rescue ArgumentError
          # The file has neither.
        end.enable
      end

      def run(report, repository, file, helper)
        @report = File.open(report, "a").method(:syswrite)
        @repository, @spec, @root = File.realpath(repository), File.realpath(file), Dir.pwd
        @expand = File.method(:expand_path)
        count_depth
        note_origins
        RSpec::Core::Formatters.register(Formatter, *Formatter::EVENTS)
        options = ["--format", "progress", "--format", Formatter.name, "--out", File::NULL, "--order", "defined"]
        ARGV.replace([*options, "--no-fail-fast", "--no-profile", *(["--require", helper] if helper), file])
        RSpec::Core::Runner.invoke
      end
    end
  end
end

XRepoTest::Trace.start(ARGV.shift)
XRepoTest::Trace.each_file(*ARGV.slice!(0..))
