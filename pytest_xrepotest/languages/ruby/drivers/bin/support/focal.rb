# frozen_string_literal: true

module XRepoTest
  # The method under test, known by its place in its file. Names can be aliased, stubbed and redefined.
  class Focal
    attr_reader :path, :lines, :source

    def self.same_file?(one, other) = one.ino == other.ino && one.dev == other.dev

    # The lines of some compiled code that have an event, those of its blocks too.
    def self.lines_of(code)
      lines = code.trace_points.filter_map { |line, event| line if event == :line }
      code.each_child { |child| lines.concat(lines_of(child)) }
      lines
    end

    # A process that runs mutants must not `read` the original.
    def initialize(request, read: true)
      @path = File.realpath(request["focal"])
      @lines = request.number("first_line")..request.number("last_line")
      @column = request.number("column")
      refresh(read: read)
    end

    # After the file was replaced.
    def refresh(read:)
      @status = File.stat(@path)
      return unless read

      @source = File.binread(@path)
      @head = @source.lines.first(@lines.end).join.delete_prefix("\uFEFF".b).strip
    end

    def same_file?(status) = Focal.same_file?(status, @status)

    # Whether some code holds a copy of the method, however it is indented.
    def copied_in?(code) = code.b.split.join.include?(@source.lines[@lines.begin - 1...@lines.end].join.split.join)

    # The method's instruction sequence within its file's. Nil where the compiler dropped it as dead code.
    def find_in(file) = nearest(candidates_in(file))

    # The same, if the file is loaded already. Ruby takes its command line's `-r` before that of RUBYOPT.
    def loaded
      name = "/#{File.basename(@path)}"
      return unless $LOADED_FEATURES.any? { |file| file.end_with?(name) && File.identical?(file, @path) }

      compiled = ObjectSpace.each_object(Module).flat_map { |owner| compiled_in(owner) }
      nearest(compiled.select { |code| code.absolute_path == @path && code.first_lineno == @lines.begin })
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

    # Through Module's own methods, since a class may define others of these names.
    def compiled_in(owner)
      ask = ->(name, argument) { Module.instance_method(name).bind_call(owner, argument) }
      (ask[:instance_methods, false] + ask[:private_instance_methods, false]).filter_map do |name|
        RubyVM::InstructionSequence.of(ask[:instance_method, name])
      rescue NameError
        nil
      end
    end

    def nearest(found) = found.one? ? found.first : found.min_by { (_1.to_a[4][:code_location][1] - @column).abs }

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

    def method?(code) = code.trace_points.any? { |_, event| event == :call }

    def methods_in(parent) = parent.to_enum(:each_child).flat_map { (method?(_1) ? [_1] : []) + methods_in(_1) }

    # Those that start on the first line. What starts last before it is the likeliest to hold them.
    def candidates_in(parent)
      children = []
      parent.each_child { |child| children << child if child.first_lineno <= @lines.begin }
      children.group_by(&:first_lineno).sort_by { |line, _| -line }.each do |line, group|
        found = group.select { |child| line == @lines.begin && method?(child) } + group.flat_map { candidates_in(_1) }
        return found if found.any?
      end
      []
    end
  end
end
