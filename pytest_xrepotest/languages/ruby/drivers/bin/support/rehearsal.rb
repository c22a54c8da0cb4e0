# frozen_string_literal: true

require_relative "canary"

module XRepoTest
  # Runs some examples of our own in a fork server, and leaves RSpec as it was. Ruby fills its caches as code first
  # runs, and each child would otherwise copy every page that holds one.
  module Rehearsal
    CONFIGURED = :@@example_groups_configured

    EXAMPLES = proc do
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
      RSpec::Support.require_rspec_core "mocking_adapters/rspec"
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
        include RSpec::Core::MockingAdapters::RSpec
        include RSpec::Matchers
        module_exec(&EXAMPLES)
      end
      RSpec::Core::Runner.new(nil).run_specs([group])
      RSpec.configuration = RSpec.world = nil
    end
  end
end
