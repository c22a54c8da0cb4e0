# frozen_string_literal: true

module XRepoTest
  # The method under test, known by its place in its file. Names can be aliased, stubbed and redefined.
  class Focal
    attr_reader :path, :lines

    def initialize(path, first_line, column, last_line)
      @path = File.realpath(path)
      @status = File.stat(path)
      @lines = Integer(first_line)..Integer(last_line)
      @column = Integer(column)
    end

    def in_rspec? = @path.match?(%r{/lib/rspec/(core|expectations|matchers|mocks|support)\b})

    def same_file?(status) = status.ino == @status.ino && status.dev == @status.dev

    # The method's instruction sequence within its file's. Nil where the compiler dropped it as dead code.
    def find_in(file)
      found = methods_on_first_line(file)
      found.one? ? found.first : found.min_by { |method| (method.to_a[4][:code_location][1] - @column).abs }
    end

    # Calls the block with the method's instruction sequence, once the file that is about to load is compiled.
    def when_compiled(path)
      TracePoint.new(:script_compiled) do |trace|
        next if trace.eval_script || trace.instruction_sequence.path != path

        file = trace.instruction_sequence
        trace.disable
        yield find_in(file)
      end.enable
      nil
    end

    private

    def methods_on_first_line(parent, found = [])
      parent.each_child do |child|
        next if child.first_lineno > @lines.begin

        found << child if child.first_lineno == @lines.begin && child.trace_points.any? { |_, event| event == :call }
        methods_on_first_line(child, found)
      end
      found
    end
  end
end
