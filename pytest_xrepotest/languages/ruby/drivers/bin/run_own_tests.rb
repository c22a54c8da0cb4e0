# frozen_string_literal: true

# Runs the repository's specs, or else the test files that a list names, and sends a line as each test ends.
#
#   ruby run_own_tests.rb PROJECT specs [FILE...]
#   ruby run_own_tests.rb PROJECT list LIST
#
# $XREPOTEST_ORDER holds the name of an order, and a seed. $XREPOTEST_COUNTED may name a list of the files whose lines
# are counted, and $XREPOTEST_SHOWN one for support/shown.rb.
require_relative "support/kernel_calls"
require_relative "support/project"

module XRepoTest
  module OwnTests
    CHANNEL = KernelCalls.connect(ENV.delete("XREPOTEST_CHANNEL"))
    SECRET = CHANNEL.gets.split[1]
    ORDER, SEED = ENV.delete("XREPOTEST_ORDER").split
    OPTIONS = ["--no-color", "--no-fail-fast", "--order", ORDER == "shuffled" ? "rand:#{SEED}" : "defined"].freeze
    PID = Process.method(:pid)
    OWNER = PID.call

    class << self
      def record(name, status, error = nil)
        error = error.error if error.respond_to?(:error)
        is_unloaded = LoadError === error || (NameError === error && error.message.start_with?("uninitialized constant"))
        report(%({"unloaded": #{quoted(name)}})) if is_unloaded
        report(%([#{quoted(name)}, "#{status}"]))
      end

      def record_unbuilt = report(%({"unbuilt": true}))

      def count_lines(paths)
        require "coverage"
        counted = paths.to_h { |path| [File.expand_path(path), path] }
        # Compiled copies have no counters.
        Project.on_load { |path| :from_source if counted.key?(path) }
        Coverage.start(lines: true)
        at_exit do
          files = Coverage.peek_result.slice(*counted.keys).map do |path, found|
            lines = found[:lines].each_with_index.filter_map { |count, at| %("#{at + 1}": #{count}) if count }
            "#{quoted(counted[path])}: {#{lines.join(", ")}}"
          end
          report(%({"hits": {#{files.join(", ")}}}))
        end
      end

      def show_other_texts
        require(hook = File.expand_path("support/shown", __dir__))
        ENV["RUBYOPT"] = "#{ENV["RUBYOPT"]} -r#{hook}"
      end

      private

      def report(line) = PID.call == OWNER && CHANNEL.write("#{SECRET} #{line}\n")

      # The JSON library would be one more gem in a bundle that may not have it.
      def quoted(text)
        %("#{text.dup.force_encoding("UTF-8").scrub.gsub(/["\\\x00-\x1f]/) { |char| format("\\u%04x", char.ord) }}")
      end
    end

    class SpecListener
      STATUSES = { passed: "passed", failed: "failed", pending: "skipped" }.freeze

      def example_finished(notification)
        example = notification.example
        # RSpec describes a one-liner by its last matcher, which differs between a pass and a failure.
        described = example.metadata[:description_args].any?
        name = described ? "#{example.metadata[:rerun_file_path]}::#{example.full_description}" : example.id
        status = STATUSES.fetch(example.execution_result.status, "failed")
        OwnTests.record(name.delete_prefix("./"), status, example.exception)
      end
    end

    # One file that does not load would keep all the others from running.
    module LoadWhatLoads
      def load_spec_files
        super
        OwnTests.record_unbuilt if RSpec.world.non_example_failure
        RSpec.world.wants_to_quit = false
        RSpec.world.rspec_is_quitting = false if RSpec.world.respond_to?(:rspec_is_quitting=)
        ordering_registry.register(:global, RSpec::Core::Ordering::Custom.new(:reverse.to_proc)) if ORDER == "reversed"
      end
    end

    module MinitestResults
      def record(result)
        status = result.passed? ? "passed" : "failed"
        OwnTests.record("#{result.klass}::#{result.name}", result.skipped? ? "skipped" : status, result.failure)
        super
      end
    end

    module TestUnitResults
      def run(result, &block)
        counts = -> { [result.failure_count + result.error_count, result.omission_count + result.pending_count] }
        before = counts.call
        super
        failed, skipped = counts.call.zip(before).map { |now, earlier| now > earlier }
        OwnTests.record("#{self.class}::#{local_name}", failed ? "failed" : skipped ? "skipped" : "passed")
      end
    end

    def self.run_specs(files)
      require "rspec/core"
      # Only under this name does it look in its default folder.
      $PROGRAM_NAME = "rspec"
      RSpec::Core::Configuration.prepend(LoadWhatLoads)
      RSpec.configuration.force(example_status_persistence_file_path: nil)
      runner = RSpec::Core::Runner.new(RSpec::Core::ConfigurationOptions.new(OPTIONS + files))
      runner.configure($stderr, $stdout)
      RSpec.configuration.reporter.register_listener(SpecListener.new, :example_finished)
      exit runner.run($stderr, $stdout)
    end

    # Both frameworks run their tests as the process ends.
    def self.load_tests(files)
      $LOAD_PATH.unshift(*%w[test tests spec].map { |folder| File.expand_path(folder) })
      broken = false
      at_exit { exit 1 if broken }
      files.each do |file|
        require File.expand_path(file)
      rescue ScriptError, StandardError => e
        broken = true
        record_unbuilt
        warn e.full_message(highlight: false)
      end
      ::Minitest::CompositeReporter.prepend(MinitestResults) if defined?(::Minitest::CompositeReporter)
      ::Test::Unit::TestCase.prepend(TestUnitResults) if defined?(::Test::Unit::TestCase)
    end
  end
end

project, kind, *files = ARGV.slice!(0..)
XRepoTest::Project.enter(project, project, ".")
XRepoTest::OwnTests.count_lines(File.read(ENV.delete("XREPOTEST_COUNTED")).split("\0")) if ENV.key?("XREPOTEST_COUNTED")
XRepoTest::OwnTests.show_other_texts if ENV.key?("XREPOTEST_SHOWN")
XRepoTest::Project.load_what_bundler_would
XRepoTest::Project.load_what_gemspecs_would
ENV["SEED"] = XRepoTest::OwnTests::SEED
kind == "list" ? XRepoTest::OwnTests.load_tests(File.read(files[0]).split("\0")) : XRepoTest::OwnTests.run_specs(files)
