# frozen_string_literal: true

require_relative "canary"

module XRepoTest
  # Runs some examples of our own in a fork server, and leaves RSpec as it was. Ruby fills its caches as code first
  # runs, and each child would otherwise copy every page that holds one.
  module Rehearsal
    CONFIGURED = :@@example_groups_configured

    EXAMPLES = proc do
      # RSpec's own adapter has to load later, since that is what brings its mocks into sight.
      define_method(:setup_mocks_for_rspec) { RSpec::Mocks.setup }
      define_method(:verify_mocks_for_rspec) { RSpec::Mocks.verify }
      define_method(:teardown_mocks_for_rspec) { RSpec::Mocks.teardown }

      let(:word) { "a" }
      before { word }

      context "with values" do
        it("compares") { expect([word, 1]).to eq(["a", 1]).and eql(["a", 1]).and include(1) }
        it { expect(subject).not_to be_nil }
        it { expect(word.empty?).to be(false) }
        it("fails") { expect { expect(1).to eq(2) }.to raise_error(RSpec::Expectations::ExpectationNotMetError) }
      end
    end

    def self.run
      top = RSpec::Core::ExampleGroup
      # Which libraries all groups get is for the project to say.
      top.class_variable_set(CONFIGURED, true)
      Canary.silence_differ { 2.times { run_examples(top) } }
    ensure
      top.remove_class_variable(CONFIGURED)
      RSpec::ExampleGroups.remove_all_constants
      RSpec::Matchers.clear_generated_description
      # Each run makes its own, with its own seed and its own start.
      RSpec.configuration = RSpec.world = nil
    end

    def self.run_examples(top)
      RSpec.configuration.output_stream = StringIO.new
      group = top.describe(Object) do
        include RSpec::Matchers
        module_exec(&EXAMPLES)
      end
      RSpec::Core::Runner.new(nil).run_specs([group])
      RSpec.configuration = RSpec.world = nil
    end
  end
end
