# frozen_string_literal: true

require_relative "canary"
require_relative "escapes"
require_relative "focal"
require_relative "installed_copies"
require_relative "project"
require_relative "shared_state"
require_relative "suite"
require_relative "tracers"
require_relative "trial"
require_relative "watcher"

module XRepoTest
  # Runs one answer against each version of the method. This process goes as far as is common to all of them, which is
  # until the focal file or the answer is about to load, and forks there. It holds no version of the method itself.
  class Trials
    def initialize(channel, request)
      @channel = channel
      @request = request
      @suite = Suite.new(request)
      @focal = Focal.new(request, read: false)
      @steps_left = request.number("steps")
    end

    def run
      KernelCalls.inspectable(false)
      InstalledCopies.hide(@focal.path, Project.settings, @request["repository"])
      Tracers.keep_out { |path, line| @escapes&.inside?(path, line) }
      [$stdout, $stderr].each { |stream| stream.reopen(File::NULL, "w") }
      Suite.at_very_end { |ending| conclude(@suite.outcome_at(ending)) }
      @answer = RubyVM::InstructionSequence.compile_file(@request["spec"])
      @answer_status = File.stat(@request["spec"])
      Project.on_load { |path, status| code_for(path, status) }
      @state = SharedState.new(@request["repository"]) if @request["start"] == "unknown"
      @seed = Random.seed
      branch if @request["start"] == "at_once"
      Project.load_what_bundler_would
      Project.load_what_gemspecs_would
      @suite.configure
      load_what_the_answer_starts_with unless @trial
      branch
      @suite.load_answer
      Canary.silence_differ unless @request.flag?("differs")
      @suite.run_until_failure { |outcome| conclude(outcome) }
    end

    private

    # The harness has taken these from the `require` lines at the top of the answer.
    def load_what_the_answer_starts_with
      @request.list("features").each { |feature| require feature unless @trial }
    end

    def code_for(path, status)
      if Focal.same_file?(status, @answer_status)
        branch
        @answer.tap { @answer = nil } if path == @request["spec"]
      elsif @focal.same_file?(status)
        branch
        version(path)
      end
    end

    def version(path)
      verbose, $VERBOSE = $VERBOSE, nil
      file = RubyVM::InstructionSequence.compile(@source, path, @focal.path)
      @focal.find_in(file)&.then { |method| watch(method) }
      file
    ensure
      $VERBOSE = verbose
    end

    def watch(method) = @escapes.watch(method) { conclude(:timeout) if (@steps_left -= 1).zero? }

    # Returns in each child, and never in the parent.
    def branch
      return if @trial

      @channel.report(unshareable: true).then { exit!(true) } if @state&.changed?
      @state = nil
      seed = Random.seed unless Random.seed == @seed
      limits = Trial::Limits.new(*%w[cpu_seconds seconds bytes].map { |name| @request.number(name) })
      @folder = Dir.pwd
      @channel.each_trial do |line|
        @trial = Trial.new(limits)
        return become_child(line, seed) if @trial.child?

        @trial.await { |outcome, said| @channel.report(outcome: outcome, said: said) }
      end
      exit!(true)
    end

    # The file differs from the version only inside the method.
    def become_child(line, seed)
      @channel.close
      KernelCalls.inspectable(true)
      Suite.adopt
      Dir.chdir(@folder) unless File.identical?(".", @folder)
      # A fork draws a new seed, which would undo a helper's `srand`.
      Random.srand(seed) if seed
      @focal.refresh(read: @request.flag?("from_disk"))
      follow_the_file if @focal.source
      file, text = File.binread(@focal.path), Request.new(line.delete_prefix("trial"))["text"].b
      head, tail = file.byteslice(0, @request.number("head")), file.byteslice(file.bytesize - @request.number("tail")..)
      @source = (head + text + tail).force_encoding(Encoding::UTF_8)
      @escapes = Escapes.new(@focal, text) { |kind| @trial.say("raised #{kind}") }
    end

    def follow_the_file
      @focal.when_compiled { |method, evaluated| watch(method) if method && evaluated }
      Watcher.follow_new_processes
    end

    def conclude(outcome)
      return unless @trial&.child? && Suite.in_charge?

      @trial.finish(outcome == :assertion && (@escapes.overflowed? || !@escapes.intact?) ? :crash : outcome)
    end
  end
end
