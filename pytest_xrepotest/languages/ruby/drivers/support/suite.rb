# frozen_string_literal: true

module XRepoTest
  # Runs the answer's examples, and no others, as `rspec spec/temp_spec.rb` would.
  class Suite
    PATH = File.expand_path("spec/temp_spec.rb")
    OPTIONS = %w[--format progress --no-color --no-profile --order defined].freeze
    PID = Process.method(:pid)
    Tally = Struct.new(:passed, :failed, :skipped)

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

        register.call { hook.call if hook.source_location&.first == PATH || !Suite.in_charge? }
      end
      Kernel.define_singleton_method(:at_exit, &guarded)
      Kernel.module_eval { private define_method(:at_exit, &guarded) }
    end

    # Loads RSpec, and what the project's `.rspec` asks for.
    def configure
      require "rspec/core"
      RSpec::Core::Runner.disable_autorun!
      @configuration = RSpec.configuration
      @world = RSpec.world
      @options = RSpec::Core::ConfigurationOptions.new([*OPTIONS, PATH])
      @configuration.backtrace_exclusion_patterns << /\A#{Regexp.escape(File.dirname(__dir__))}/
      @configuration.error_stream = $stderr
      @configuration.output_stream = $stdout
      @configuration.force(dry_run: false, fail_fast: false, only_failures: false)
      @options.options.delete(:dry_run)
      @options.configure(@configuration)
    end

    def load_answer
      @configuration.files_or_directories_to_run = PATH
      @configuration.load_spec_files unless errors_outside_examples?
      @world.example_groups.select! { |group| own?(group) }
      # A focus or a tag would leave some of the answer's examples out, failing ones too.
      @configuration.inclusion_filter.clear
      @groups = @world.example_groups.dup
      @groups.flat_map(&:descendants).each { |group| group.examples.reject! { |example| borrowed?(example) } }
    end

    def configured? = !@configuration.nil?

    def listen(listener, *events) = @configuration.reporter.register_listener(listener, *events)

    def errors_outside_examples? = @world.non_example_failure

    # Nil if the run was cut short.
    def run
      examples = @groups.flat_map(&:descendant_filtered_examples)
      RSpec::Core::Runner.new(@options, @configuration, @world).run_specs(errors_outside_examples? ? [] : @groups)
      statuses = examples.map { |example| example.execution_result.status }
      failed = statuses.count(:failed) + (errors_outside_examples? ? 1 : 0)
      Tally.new(statuses.count(:passed), failed, statuses.count(:pending)) if failed.positive? || statuses.all?
    end

    private

    def own?(group_or_example) = group_or_example.metadata[:block]&.source_location&.first == PATH

    # The repository's shared examples are its own tests too.
    def borrowed?(example)
      return false if example.metadata[:shared_group_inclusion_backtrace].empty? || own?(example)

      example.metadata[:absolute_file_path] != PATH
    end
  end
end
