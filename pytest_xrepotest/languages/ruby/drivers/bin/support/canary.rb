# frozen_string_literal: true

module XRepoTest
  # Finds out whether the answer has kept RSpec from reporting failures.
  class Canary
    # Stands in for RSpec's differ, which loads three libraries to describe a failure.
    SILENT_DIFFER = Class.new { def diff(*) = "" }.new
    METHOD = Kernel.instance_method(:method)

    def self.silence_differ
      return unless defined?(RSpec::Expectations) && RSpec::Expectations.respond_to?(:differ)

      verbose, $VERBOSE = $VERBOSE, nil
      usual = RSpec::Expectations.method(:differ)
      RSpec::Expectations.define_singleton_method(:differ) { SILENT_DIFFER }
      return unless block_given?

      yield.tap { RSpec::Expectations.define_singleton_method(:differ, usual) }
    ensure
      $VERBOSE = verbose if usual
    end

    # Notes each example whose last attempt failed an assertion. A plugin may well run an example again.
    def initialize
      @failed = {}.compare_by_identity
      on_return(:run_before_example) { |example| @failed.delete(example) }
      %i[set_exception set_aggregate_failures_exception].each do |name|
        on_return(name) { |example| @failed[example] = true if Suite.assertion?(example.exception) }
      end
    end

    # Why the results of these examples cannot be believed, or nil. Call it when all have run and none has failed.
    def complaint(examples)
      erased = examples.any? { |example| @failed.key?(example) && example.execution_result.status == :passed }
      return "an example failed an assertion, and was then reported as passed" if erased
      return "a hidden example that must fail was not reported as failed" if hidden_example_passes?

      "the answer replaced the method that records an example's failure" if examples.any? { deaf?(_1) }
    end

    private

    # The hidden example would not meet a patch that is only for the answer's own.
    def deaf?(example) = METHOD.bind_call(example, :set_exception).source_location&.first == Suite.request["spec"]

    def on_return(name)
      return unless RSpec::Core::Example.then { |it| it.method_defined?(name) || it.private_method_defined?(name) }

      TracePoint.new(:return) { |trace| yield trace.self }.enable(target: RSpec::Core::Example.instance_method(name))
    rescue ArgumentError
      # The project has replaced the method with one that cannot be traced.
    end

    # In a configuration and a world of its own, no hook, filter or formatter of the project's meets it.
    def hidden_example_passes?
      return false unless defined?(RSpec::Expectations) && RSpec::Core::ExampleGroup.method_defined?(:expect)

      usual = RSpec.configuration, RSpec.world
      RSpec.configuration = RSpec::Core::Configuration.new
      RSpec.world = RSpec::Core::World.new(RSpec.configuration)
      Canary.silence_differ { Suite.tally_of(run_hidden_example)&.failed&.zero? }
    rescue StandardError
      # Whatever kept it from running has not made it pass.
      false
    ensure
      RSpec.configuration, RSpec.world = usual if usual
    end

    def run_hidden_example
      group = RSpec::Core::ExampleGroup.describe("sums") { it("adds") { expect(1 + 1).to eq(3) } }
      group.run(RSpec::Core::NullReporter)
      group.examples
    end
  end
end
