# frozen_string_literal: true

# Runs one answer. Each line of the report is written as soon as it is known, so that it outlives a crash.
#
#   ruby --disable-gems judge.rb PROJECT REPORT REPOSITORY FOCAL_FILE FIRST_LINE COLUMN LAST_LINE
require "coverage"
require_relative "support/project"
require_relative "support/suite"
require_relative "support/watcher"

module XRepoTest
  # Counts the lines of the focal method, and has it watched however its file is loaded.
  class Observer
    PEEK = Coverage.method(:peek_result)

    def initialize(watcher)
      @watcher = watcher
      @focal = watcher.focal
      @counts = Hash.new(0)
      @methods = []
      Coverage.start(lines: true)
      # Whoever else measures coverage must neither fail on ours nor end it.
      %i[setup start resume suspend].each { |name| Coverage.define_singleton_method(name) { |*| nil } }
      Coverage.define_singleton_method(:result) { |*| PEEK.call }
      @focal.when_compiled { |method, evaluated| compiled(method, evaluated) }
      follow_forks
    end

    def before_load(path)
      # Loading a file again starts its counts anew.
      collect
      @path = path
      @loading = true
      nil
    end

    # Each executable line's count.
    def lines
      compile_only unless @path
      collect
      @counts
    end

    # A forked process takes its counts with it when it ends.
    def forked = @methods.shift(@methods.size).each { |method| @watcher.watch_lines(method) }

    private

    def compiled(method, evaluated)
      throw(:compiled) if @only_compiling
      usual, @loading = @loading && !evaluated, false
      return unless method
      return @watcher.watch_apart(method, evaluated) unless usual

      @methods << method
      @watcher.watch(method)
    end

    def follow_forks
      observer = self
      hook = Module.new { define_method(:_fork) { super().tap { |pid| observer.forked if pid.zero? } } }
      Process.singleton_class.prepend(hook)
    end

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

  def self.watch_other_processes(arguments)
    hook = File.join(__dir__, "child.rb")
    # RUBYOPT knows no quotes.
    return if hook.match?(/\s/)

    ENV.update(Watcher::VARIABLE => arguments.join("\n"), "RUBYOPT" => "#{ENV.fetch("RUBYOPT", "")} -r#{hook}".strip)
  end

  def self.judge(project, report, repository, *place)
    arguments = [report, repository, Suite::PATH, *place]
    watcher = Watcher.new(*arguments)
    $stdout.sync = true
    begin
      RubyVM::InstructionSequence.compile_file(Suite::PATH)
    rescue SyntaxError, StandardError, SystemStackError => e
      watcher.report(syntax_error: true)
      abort e.message
    end

    observer = Observer.new(watcher)
    watch_other_processes(arguments)
    Suite.at_very_end do |ending|
      counts = observer.lines
      watcher.report(executable: counts.keys, ran: counts.keys.select { |line| counts[line].positive? })
      # Taking the interpreter down in order would only cost time.
      exit!(ending.status) if SystemExit === ending
    end
    Project.enter(project, watcher.focal) { |path| observer.before_load(path) }

    suite = Suite.new
    suite.configure
    suite.load_answer
    tally = suite.run
    watcher.report(tally: tally.to_a) if tally && Suite.in_charge?
    exit(false) unless tally&.failed&.zero?
  end
end

XRepoTest.judge(*ARGV.slice!(0..))
