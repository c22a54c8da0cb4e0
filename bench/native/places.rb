# frozen_string_literal: true

require "rspec/core/formatters/json_formatter"

# RSpec's JSON report, with the places through which each example came to be defined.
class Places < RSpec::Core::Formatters::JsonFormatter
  RSpec::Core::Formatters.register self

  private

  def format_example(example)
    groups = example.example_group.parent_groups.reverse.map(&:location)
    inclusions = example.metadata[:shared_group_inclusion_backtrace].reverse.map(&:formatted_inclusion_location)
    super.merge(places: [*groups, *inclusions, example.location])
  end
end
