# frozen_string_literal: true

require_relative "calls"

module XRepoTest
  # The method under test, known by its place in its file. Names can be aliased, stubbed and redefined.
  class Focal
    attr_reader :path, :lines, :source

    def initialize(path, first_line, column, last_line)
      @path = File.realpath(path)
      @status = File.stat(path)
      @source = File.binread(path)
      @lines = Integer(first_line)..Integer(last_line)
      @column = Integer(column)
      @head = @source.lines.first(@lines.end).join.delete_prefix("\uFEFF".b).strip
    end

    def in_rspec? = Calls::RSPEC.match?(@path)

    def same_file?(status) = status.ino == @status.ino && status.dev == @status.dev

    # Whether some code holds a copy of the method, however it is indented.
    def copied_in?(code) = code.b.split.join.include?(@source.lines[@lines.begin - 1...@lines.end].join.split.join)

    # The method's instruction sequence within its file's. Nil where the compiler dropped it as dead code.
    def find_in(file)
      found = methods_in(file, @lines.begin).select { |method| method.first_lineno == @lines.begin }
      found.one? ? found.first : found.min_by { |method| (method.to_a[4][:code_location][1] - @column).abs }
    end

    # Whenever the file is compiled, yields the method's instruction sequence, and the text if `eval` got it.
    def when_compiled
      TracePoint.new(:script_compiled) do |trace|
        text, code = trace.eval_script, trace.instruction_sequence
        if text ? text.bytesize >= @head.bytesize && text.b.include?(@head) : code.absolute_path == @path
          yield(text ? find_in_evaluated(code) : find_in(code), text)
        end
      end.enable
    end

    private

    # `eval` numbers the lines as it is told to, so the method is known by its rank among those of its name.
    def find_in_evaluated(code)
      verbose, $VERBOSE = $VERBOSE, nil
      file = RubyVM::InstructionSequence.compile(@source.dup.force_encoding(Encoding::UTF_8))
      return unless (original = find_in(file))

      own, evaluated = [file, code].map do |each|
        methods_in(each).select { |method| method.label == original.label }.sort_by(&:first_lineno)
      end
      evaluated[own.index(original)]
    rescue SyntaxError
      nil
    ensure
      $VERBOSE = verbose
    end

    def methods_in(parent, last_line = Float::INFINITY, found = [])
      parent.each_child do |child|
        next if child.first_lineno > last_line

        found << child if child.trace_points.any? { |_, event| event == :call }
        methods_in(child, last_line, found)
      end
      found
    end
  end
end
