# frozen_string_literal: true

module XRepoTest
  # Tells the calls that a test makes from those that happen around it.
  class Calls
    FILE_BODY = ["<top (required)>", "<main>"].freeze
    RSPEC = %r{/lib/rspec/(core|expectations|matchers|mocks|support)\b}

    # `entry` is the file that stands for the test: the spec, or the script of a process that the test started.
    def initialize(repository, entry)
      @repository = "#{File.realpath(repository)}/"
      @entry = entry
    end

    # `path` is the file of the method that the frames have just entered.
    def by_test?(path, frames)
      return false if RSPEC.match?(path) && !inside_example?(frames)

      frames.none? { |frame| incidental?(frame) }
    end

    private

    # Where the code under test is RSpec's own, defining and running any example calls it.
    def inside_example?(frames)
      own = frames.select { |frame| frame.absolute_path == @entry }
      own.any? && own.none? { |frame| frame.label == "<top (required)>" }
    end

    # A library may call the method while it loads, and RSpec may while it describes a failure.
    def incidental?(frame)
      path = frame.absolute_path || ""
      return path.end_with?("/rspec/support/differ.rb") unless path.start_with?(@repository)

      FILE_BODY.include?(frame.label) && path != @entry && library?(path)
    end

    # Loading a program runs it, so its calls count as the test's.
    def library?(path) = !path.match?(%r{/(bin|exe)/[^/]+\z})
  end
end
