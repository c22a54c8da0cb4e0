# frozen_string_literal: true

require_relative "names"

module XRepoTest
  # Runs the answer's examples, and no others, as `rspec` would given its file.
  class Suite
    ASSERTION = /\ARSpec::(Expectations::\w+NotMetError|Mocks::MockExpectationError|Core::Pending::\w+FixedError)/
    OPTIONS = %w[--format progress --no-color --no-profile --order defined].freeze
    OPTION_FILES = %w[.rspec .rspec-local].freeze
    PID = Process.method(:pid)
    Tally = Struct.new(:passed, :failed, :skipped)

    class << self
      attr_accessor :request
    end

    # The block runs after every other exit hook, with the exception that is ending the process.
    def self.at_very_end
      adopt
      at_exit do
        next unless in_charge?

        yield($! || SystemExit.new)
      end
      drop_foreign_exit_hooks
    end

    # Makes this process the one that reports, unlike any that the test forks.
    def self.adopt = @owner = PID.call

    def self.in_charge? = @owner == PID.call

    # A project's own hooks enforce coverage minimums and start other test runners. The answer's hooks stay.
    def self.drop_foreign_exit_hooks
      register = Kernel.method(:at_exit)
      guarded = proc do |&hook|
        raise ArgumentError, "called without a block" unless hook

        register.call { hook.call if hook.source_location&.first == Suite.request["spec"] || !Suite.in_charge? }
      end
      Kernel.define_singleton_method(:at_exit, &guarded)
      Kernel.module_eval { private define_method(:at_exit, &guarded) }
    end

    # The project's spec helpers, once RSpec is configured.
    def self.helpers
      request.list("helpers").select { |name| File.file?(File.join(RSpec.configuration.default_path, "#{name}.rb")) }
    end

    # For a fork server, since parsing options takes as long as a short spec. A file with ERB holds the project's code.
    def self.read_options_early
      texts = option_texts
      @early = [texts, RSpec::Core::ConfigurationOptions.new(OPTIONS)] if texts.compact.none? { _1.include?("<%") }
    end

    def self.options = @early&.first == option_texts ? @early.last : RSpec::Core::ConfigurationOptions.new(OPTIONS)

    def self.option_texts = OPTION_FILES.map { |name| File.binread(name) if File.file?(name) }

    def self.assertion?(error)
      errors = error.respond_to?(:all_exceptions) ? error.all_exceptions : [error]
      errors.any? { |each| ASSERTION.match?(each.class.name) }
    end

    # Nil if the run was cut short.
    def self.tally_of(examples, errors = 0)
      statuses = examples.map { |example| example.execution_result.status }
      failed = statuses.count(:failed) + errors
      Tally.new(statuses.count(:passed), failed, statuses.count(:pending)) if failed.positive? || statuses.all?
    end

    attr_reader :examples

    def initialize(request)
      Suite.request = request
      @path = request["spec"]
    end

    # Loads RSpec, and what the project's `.rspec` asks for.
    def configure
      $PROGRAM_NAME = "rspec"
      require "rspec/core"
      RSpec::Core::Runner.disable_autorun!
      @configuration = RSpec.configuration
      @world = RSpec.world
      @options = Suite.options
      @options.options[:files_or_directories_to_run] = [@path]
      @configuration.error_stream = $stderr
      @configuration.output_stream = $stdout
      @configuration.force(dry_run: false, fail_fast: false, only_failures: false)
      @options.options.delete(:dry_run)
      @options.configure(@configuration)
    end

    def load_answer
      @configuration.files_or_directories_to_run = @path
      Names.claim_constants(@path, Suite.request.list("declared"))
      @configuration.load_spec_files unless errors_outside_examples?
      @world.example_groups.select! { |group| own?(group) }
      # A focus or a tag would leave some of the answer's examples out, failing ones too.
      @configuration.inclusion_filter.clear
      @groups = @world.example_groups.dup
      Names.claim_methods(@path, @groups.flat_map(&:descendants))
    end

    def errors_outside_examples? = @world.non_example_failure

    def run
      @examples = @groups.flat_map(&:descendant_filtered_examples)
      RSpec::Core::Runner.new(@options, @configuration, @world).run_specs(errors_outside_examples? ? [] : @groups)
      Suite.tally_of(@examples, errors_outside_examples? ? 1 : 0)
    end

    # For a mutant: calls the block with its outcome as soon as something fails.
    def run_until_failure(&on_failure)
      on_failure.call(:crash) if errors_outside_examples?
      @on_failure = on_failure
      @configuration.reporter.register_listener(self, :example_failed)
      @complete = run&.failed&.zero?
    end

    def example_failed(notification) = @on_failure.call(Suite.assertion?(notification.exception) ? :assertion : :crash)

    # The outcome of a mutant whose process ends with this exception.
    def outcome_at(ending) = @complete && SystemExit === ending && ending.success? ? :survived : :crash

    private

    def own?(group) = group.metadata[:block]&.source_location&.first == @path
  end
end
