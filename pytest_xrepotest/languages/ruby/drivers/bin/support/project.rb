# frozen_string_literal: true

require_relative "compiled"
require_relative "held_back"

module XRepoTest
  # Gives this process what `bundle exec` would, from what prepare.rb found, without loading RubyGems.
  module Project
    # Tests often stub File, and a stub must not see our calls.
    STAT = File.method(:stat)
    COVERAGE_TOOL = /\A(simplecov|coveralls|codecov)(\z|[-_\/])/
    ALREADY_DONE = %r{\A(bundler|bootsnap)/setup(\.rb)?\z}
    NEEDS_RUBYGEMS = %r{\A(rubygems|bundler)(\z|[./])}

    # A spec helper may set up the bundle again, which would drop RSpec where the Gemfile lacks it.
    module BundleInPlace
      def setup(*) = self

      def require(*groups)
        wanted = groups.empty? ? [:default] : groups.map(&:to_sym)
        Project.settings[:autorequire].each do |in_groups, features|
          features.each { |feature| Object.new.send(:require, feature) } if (in_groups & wanted).any?
        end
      end
    end

    class << self
      attr_reader :settings

      def enter(folder, compiled, repository)
        @settings = Marshal.load(File.binread(File.join(folder, "project")))
        @compiled = Compiled.new(compiled, repository)
        @repository = "#{File.realpath(repository)}/"
        project = self
        RubyVM::InstructionSequence.define_singleton_method(:load_iseq) { |path| project.code_for(path) }
        $LOAD_PATH.unshift(*@settings[:load_path])
        ENV.update(@settings[:environment])
        # They have done their work, and a `ruby -w` that a test starts would print them.
        ENV.delete_if { |name, _| name.match?(/\ARUBY_GC_HEAP_.*INIT_SLOTS\z/) }
        defer_rubygems
      end

      # Libraries use these without asking, since Bundler loads them.
      def load_what_bundler_would = %w[rbconfig monitor pathname].each { |feature| require feature }

      def load_what_gemspecs_would = @settings[:preloaded].each { |feature| require feature }

      # The block gets the path and the status of each file that is about to load. It may return code to run in its
      # place, or `:from_source`.
      def on_load(&block) = @on_load = block

      def own_file?(path) = path.start_with?(@repository) && !path.include?("/vendor/bundle/")

      def rspec_loaded? = defined?(::RSpec::Core)

      def code_for(path)
        status = STAT.call(path)
        code = @on_load&.call(path, status) || @compiled[path, status]
        code unless code == :from_source
      rescue SystemCallError, IOError
        nil
      end

      def intercept(feature)
        return false if ALREADY_DONE.match?(feature)
        return require_relative("coverage_tools") if COVERAGE_TOOL.match?(feature) && !own?(feature)

        load_rubygems if NEEDS_RUBYGEMS.match?(feature)
        shown = HeldBack.show_for(feature)
        loaded = yield
        ::Bundler.singleton_class.prepend(BundleInPlace) if loaded && feature == "bundler"
        loaded || shown
      rescue LoadError => e
        raise unless e.path == feature && spare?(feature) && load_rubygems

        require feature
      end

      # True the first time only.
      def load_rubygems
        return false if @rubygems

        ::Gem
        true
      end

      def rubygems_is_loading = @rubygems = true

      private

      def defer_rubygems
        Object.autoload(:Gem, File.join(__dir__, "rubygems.rb"))
        Object.autoload(:Bundler, "bundler")
        Object.autoload(:DidYouMean, "did_you_mean")
        Kernel.module_eval do
          alias_method :xrepotest_require, :require
          def require(feature) = Project.intercept(String === feature ? feature : "") { xrepotest_require(feature) }
          def gem(*arguments) = Project.load_rubygems && gem(*arguments)
          private :require, :gem, :xrepotest_require
        end
      end

      def spare?(feature) = found?(feature, @settings[:spare_path])

      def own?(feature) = found?(feature, [File.expand_path("lib")])

      def found?(feature, folders)
        folders.product(["", ".rb", ".so"]).any? { |folder, ending| File.file?(File.join(folder, feature + ending)) }
      end
    end
  end
end
