# frozen_string_literal: true

require_relative "focal"

module XRepoTest
  # Where the answer declares a name that the project's test support has too, the answer's wins.
  module Names
    SUPPORT = %r{\A#{Regexp.escape(Dir.pwd)}/(spec|tests?|features)/}

    class << self
      # The answer may load the support itself, so each constant is looked at when its line is about to run.
      # `declared` has words such as `3:class:Fake`: a line of the answer, and what it declares at the top level.
      def claim_constants(path, declared)
        return if declared.empty?

        by_line = declared.map { |word| word.split(":") }.group_by { |line, *| Integer(line) }
        TracePoint.new(:script_compiled) do |compiled|
          next if compiled.eval_script || compiled.instruction_sequence.path != path

          code = compiled.instruction_sequence
          compiled.disable
          (by_line.keys & Focal.lines_of(code)).each do |line|
            TracePoint.new(:line) { by_line[line].each { |_, kind, name| claim(name, kind, path) } }
                      .enable(target: code, target_line: line)
          end
        end.enable(target_thread: nil)
      end

      # A method at the top level belongs to Object, so every module that a group includes comes before it.
      def claim_methods(path, groups)
        own = Object.private_instance_methods(false).map { |name| Object.instance_method(name) }
        own.select { |method| method.source_location&.first == path }.product(groups) do |method, group|
          rival = group.instance_method(method.name)
          group.define_method(method.name, method) if added?(rival, path)
        end
      end

      private

      # A module that the answer opens again keeps its other methods, which are in nobody's way.
      def claim(name, kind, path)
        file, = Object.const_source_location(name)
        return unless file && file != path && SUPPORT.match?(file)
        return if kind == "module" && Object.const_get(name).instance_of?(Module)

        Object.send(:remove_const, name)
      end

      # Neither RSpec's own, nor the answer's `def` or `let` in a group.
      def added?(method, path)
        owner = method.owner.name.to_s
        return false if owner.end_with?("::LetDefinitions") || owner.match?(/\ARSpec::(Core|Mocks)\b/)

        file = method.source_location&.first
        Class === method.owner || owner == "RSpec::Matchers" ? SUPPORT.match?(file) && file != path : file != path
      end
    end
  end
end
