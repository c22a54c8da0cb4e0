# frozen_string_literal: true

require "coverage"

module XRepoTest
  # What Ruby's `Coverage` knows of the focal method: which lines can run, and how many times they did in all.
  class Counts
    PEEK = Coverage.method(:peek_result)

    def self.start
      return if @started

      @started = true
      Coverage.start(lines: true)
      # Whoever else measures coverage must neither fail on ours nor end it.
      %i[setup start resume suspend].each { |name| Coverage.define_singleton_method(name) { |*| nil } }
      Coverage.define_singleton_method(:result) { |*| PEEK.call }
    end

    def initialize(focal)
      @focal = focal
      @counts = Hash.new(0)
      Counts.start
    end

    # Loading a file again starts its counts anew.
    def before_load(path)
      collect
      @path = path
    end

    # Each executable line's count. Ask only once.
    def by_line
      compile_only unless @path
      collect
      @counts
    end

    def compiled = @only_compiling && throw(:compiled)

    private

    def collect
      counts = @path && PEEK.call.dig(@path, :lines)
      @focal.lines.each { |line| @counts[line] += counts[line - 1] if counts[line - 1] } if counts
    end

    def compile_only
      @only_compiling = true
      @path = @focal.path
      catch(:compiled) { Kernel.load(@path) }
    rescue SyntaxError
      nil
    end
  end
end
