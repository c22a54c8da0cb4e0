# frozen_string_literal: true

require_relative "focal"
require_relative "project"
require_relative "providers"
require_relative "suite"

module XRepoTest
  # Finds out whether some test could load the focal file. If not, it prints the cause and fails.
  class Check
    MAIN = TOPLEVEL_BINDING.receiver
    MOST_FILES = 60

    def initialize(_channel, request)
      @focal = Focal.new(request)
      @focal.when_compiled { |_, evaluated| @evaluated ||= evaluated }
      @suite = Suite.new(request)
      own = (Project.settings[:own_path] + [File.dirname(@focal.path)]).uniq
      @providers = Providers.new(own, $LOAD_PATH.map(&:to_s) + Project.settings[:spare_path] - own)
      @tried = [@focal.path]
    end

    def run
      $stdout.sync = true
      Project.load_what_bundler_would
      Project.load_what_gemspecs_would
      @suite.configure
      exit!(false) if @suite.errors_outside_examples?

      library = entry_features
      # A test starts with one of these, so neither may be broken, even where the focal file loads by itself.
      usual = Suite.helpers + library
      demand(fault { require_all(usual, mending: true) }) if usual.any?
      routes = [[], library, Suite.helpers].uniq
      exit!(true) if routes.any? { |first| fault { require_focal(first, mending: false) }.nil? }

      demand(fault { require_focal(usual, mending: true) })
      exit!(true)
    end

    private

    # Of the main files of a project's gems, those that the focal file belongs to, the outermost first.
    def entry_features
      features = Project.settings[:entry_features].sort_by(&:size)
      holders = features.select { |feature| @focal.path.match?(%r{/lib/#{Regexp.escape(feature)}(/|\.rb\z)}) }
      holders.any? ? holders : features.first(1)
    end

    def demand(fault)
      return unless fault

      puts fault
      exit!(false)
    end

    # What goes wrong when a new process runs the block.
    def fault
      reader, writer = IO.pipe
      child = fork do
        [$stdout, $stderr].each { |stream| stream.reopen(File::NULL, "w") }
        yield
        exit!(true)
      rescue Exception => e
        writer.write(description(e)[0, 2000])
        exit!(false)
      end
      return if Process.wait2(child).last.success?

      message = reader.read_nonblock(1 << 14, exception: false)
      String === message ? message : "Ruby ended while it loaded the file"
    end

    def description(error)
      place = error.backtrace&.grep_v(/\A#{Regexp.escape(File.dirname(__dir__))}|<internal:|kernel_require/)&.first
      "#{error.message.strip} (#{error.class})\n#{place}"
    end

    def require_focal(first, mending:)
      require_all(first, mending: mending)
      require_all([@focal.path], mending: mending) unless @evaluated
    rescue SystemExit
      # A program that wants arguments can be tested in a process of its own.
      raise unless @focal.source.start_with?("#!")
    rescue NameError => e
      raise unless mending && @providers.evaluates? && (sent_to_main?(e) || @providers.own_of(e.name).any?)
    end

    def sent_to_main?(error) = error.receiver.equal?(MAIN) rescue false

    def require_all(features, mending:)
      features.each { |feature| mending ? require_with_what_it_misses(feature) : load_file(feature) }
    end

    def load_file(feature) = feature == @focal.path && !feature.end_with?(".rb") ? load(feature) : require(feature)

    # A file may count on another being loaded first, which a test is free to do.
    def require_with_what_it_misses(feature)
      load_file(feature)
    rescue NameError => e
      provider = (@providers.of(e.name) - @tried).first if e.name && @tried.size < MOST_FILES
      raise unless provider

      @tried << provider
      begin
        require_with_what_it_misses(provider)
      rescue ScriptError, StandardError, SystemExit
        # The next one may do better.
      end
      retry
    end
  end
end
